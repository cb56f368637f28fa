import { DurableObject } from 'cloudflare:workers'
import { counting } from '../ledger/permit.ts'
import { encodeResult } from '../stepping/client.ts'
import { LeaseStore } from '../stepping/lease-store.ts'
import { OpenEpisodes, type StepCaller } from '../stepping/open-episodes.ts'
import { serveFrame, serveRpc } from '../stepping/openenv/protocol.ts'
import { type OpenEnvGrant, OpenEnvSession, type SessionState } from '../stepping/openenv/session.ts'
import type { EpisodeSetup } from '../stepping/setup.ts'
import type { Env } from './env.ts'
import { servicesOf } from './services.ts'

/** How soon to look again at a lease that expired in the middle of a step. */
const RECHECK_MS = 1000

/**
 * Holds the episodes that trainers step, and OpenEnv's sockets. A few of these objects share them all: trainers abandon
 * episodes by the thousand, and an object for each would leave a file behind for each. An episode has its own
 * environment, journal and queue, so it neither sees another nor waits for one.
 */
export class Stepper extends DurableObject<Env> {
  readonly #services = servicesOf(this.env)
  readonly #leases = new LeaseStore(this.ctx.storage)
  readonly #queues = new Map<unknown, Promise<unknown>>()
  readonly #episodes = new OpenEpisodes(this.#services, this.#leases)

  open(json: string, mayRepeat: boolean): Promise<string> {
    const setup: EpisodeSetup = JSON.parse(json)
    return encodeResult(() => this.#enqueue(setup.id, () => this.#episodes.open(setup, mayRepeat)))
  }

  step(id: string, json: string): Promise<string> {
    return encodeResult(() => this.#enqueue(id, () => this.#episodes.step(id, JSON.parse(json))))
  }

  abandon(id: string, caller: StepCaller): Promise<string> {
    return encodeResult(() => this.#enqueue(id, async () => this.#episodes.abandon(id, caller)))
  }

  peek(id: string): Promise<string> {
    return encodeResult(async () => this.#episodes.peekInMemory(id) ?? this.#enqueue(id, () => this.#episodes.peek(id)))
  }

  /** Stores an OpenEnv address's grant, under the hash of its token. */
  async grant(hash: string, json: string, expiresAt: number): Promise<void> {
    this.#leases.put(hash, JSON.parse(json))
    await this.#leases.lease(hash, expiresAt)
  }

  isGranted(hash: string): boolean {
    return this.#leases.hasLease(hash, Date.now())
  }

  /** Accepts an OpenEnv socket. */
  override fetch(request: Request): Response {
    const { searchParams } = new URL(request.url)
    const [hash, name] = [searchParams.get('grant') ?? '', searchParams.get('session') ?? '']
    const grant = this.#leases.get<OpenEnvGrant>(hash)
    if (!grant) return new Response(null, { status: 404 })
    const { 0: client, 1: socket } = new WebSocketPair()
    this.ctx.acceptWebSocket(socket, name ? [`${hash}/${name}`] : [])
    socket.serializeAttachment({ grant: hash, key: grant.terms.key, steps: 0 } satisfies SessionState)
    return new Response(null, { status: 101, webSocket: client })
  }

  override async webSocketMessage(socket: WebSocket, frame: string | ArrayBuffer): Promise<void> {
    const session = new OpenEnvSession(this.#services, this.#leases, socket)
    const served = this.#enqueue(socket, () => serveFrame(session, frame))
    await counting('requests', served)
  }

  /** Its episode stays open, for the trainer to continue over HTTP, until it expires. */
  override webSocketClose(socket: WebSocket): void {
    if (socket.readyState !== WebSocket.CLOSED) socket.close(1000)
  }

  /** A tool request that OpenEnv's MCP client sends over HTTP, for the episode of one of its sockets. */
  rpc(hash: string, name: string, json: string): Promise<string> {
    const [socket] = this.ctx.getWebSockets(`${hash}/${name}`)
    const session = socket && new OpenEnvSession(this.#services, this.#leases, socket)
    return encodeResult(() => this.#enqueue(socket, () => serveRpc(session, JSON.parse(json))))
  }

  override async alarm(): Promise<void> {
    for (const id of this.#leases.expired()) if (!this.#queues.has(id)) this.#episodes.forget(id)
    await this.#leases.scheduleCleanup(Date.now() + RECHECK_MS)
  }

  /** Runs the requests of one episode, or one socket, in the order that they came. */
  async #enqueue<Result>(owner: unknown, task: () => Promise<Result>): Promise<Result> {
    const result = (this.#queues.get(owner) ?? Promise.resolve()).then(task)
    const last = result.catch(() => undefined)
    this.#queues.set(owner, last)
    await last
    if (this.#queues.get(owner) === last) this.#queues.delete(owner)
    return result
  }
}
