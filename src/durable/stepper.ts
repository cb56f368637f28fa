import { DurableObject } from 'cloudflare:workers'
import { counting } from '../ledger/permit.ts'
import { OpenEpisodes } from '../stepping/episodes.ts'
import { type Asker, pack } from '../stepping/errors.ts'
import { LeaseStore } from '../stepping/lease-store.ts'
import { serveFrame, serveRpc } from '../stepping/openenv.ts'
import type { Grant, Session } from '../stepping/session.ts'
import type { Setup } from '../stepping/setup.ts'
import type { Env } from './env.ts'
import { servicesOf } from './services.ts'

/** How soon to look again at a lease that ran out in the middle of a step. */
const RECHECK_MS = 1000

/**
 * Holds the episodes that trainers drive, and OpenEnv's sockets. A few of these objects share them all: trainers abandon
 * episodes by the thousand, and an object for each would leave a file behind for each. An episode has its own
 * environment, journal and queue, so it neither sees another nor waits for one.
 */
export class Stepper extends DurableObject<Env> {
  readonly #shelf = new LeaseStore(this.ctx.storage)
  readonly #queues = new Map<unknown, Promise<unknown>>()
  readonly #episodes = new OpenEpisodes(servicesOf(this.env), this.#shelf, (id) => this.#queues.has(id))

  open(json: string, mayRepeat: boolean): Promise<string> {
    const setup: Setup = JSON.parse(json)
    return pack(() => this.#inTurn(setup.id, () => this.#episodes.open(setup, mayRepeat)))
  }

  step(id: string, json: string): Promise<string> {
    return pack(() => this.#inTurn(id, () => this.#episodes.step(id, JSON.parse(json))))
  }

  abandon(id: string, asker: Asker): Promise<string> {
    return pack(() => this.#inTurn(id, async () => this.#episodes.abandon(id, asker)))
  }

  peek(id: string): Promise<string> {
    return pack(async () => this.#episodes.glance(id) ?? this.#inTurn(id, () => this.#episodes.peek(id)))
  }

  /** Keeps the terms behind an OpenEnv address, under the hash of its token. */
  async grant(hash: string, json: string, expiresAt: number): Promise<void> {
    this.#shelf.put(hash, JSON.parse(json))
    await this.#shelf.lease(hash, expiresAt)
  }

  isGranted(hash: string): boolean {
    return this.#shelf.holds(hash, Date.now())
  }

  /** Accepts an OpenEnv socket, which may hibernate: all that it needs is in its attachment. */
  override fetch(request: Request): Response {
    const { searchParams } = new URL(request.url)
    const [hash, name] = [searchParams.get('grant') ?? '', searchParams.get('session') ?? '']
    const grant = this.#shelf.get<Grant>(hash)
    if (!grant) return new Response(null, { status: 404 })
    const { 0: client, 1: socket } = new WebSocketPair()
    this.ctx.acceptWebSocket(socket, name ? [`${hash}/${name}`] : [])
    socket.serializeAttachment({ grant: hash, key: grant.terms.key, steps: 0 } satisfies Session)
    return new Response(null, { status: 101, webSocket: client })
  }

  override async webSocketMessage(socket: WebSocket, frame: string | ArrayBuffer): Promise<void> {
    const served = this.#inTurn(socket, () =>
      serveFrame({ services: servicesOf(this.env), shelf: this.#shelf, socket }, frame),
    )
    await counting('requests', served)
  }

  /** Its episode stays open, for the trainer to go on with over HTTP, until it expires. */
  override webSocketClose(socket: WebSocket): void {
    if (socket.readyState !== WebSocket.CLOSED) socket.close(1000)
  }

  /** A tool request that OpenEnv's MCP client sends over HTTP, for the episode of one of its sockets. */
  rpc(hash: string, name: string, json: string): Promise<string> {
    const [socket] = this.ctx.getWebSockets(`${hash}/${name}`)
    const connection = socket && { services: servicesOf(this.env), shelf: this.#shelf, socket }
    return pack(() => this.#inTurn(socket, () => serveRpc(connection, JSON.parse(json))))
  }

  override async alarm(): Promise<void> {
    for (const id of this.#shelf.expired()) if (!this.#queues.has(id)) this.#episodes.forget(id)
    await this.#shelf.tidy(Date.now() + RECHECK_MS)
  }

  /** Runs the requests of one episode, or one socket, in the order that they came. */
  async #inTurn<Result>(owner: unknown, task: () => Promise<Result>): Promise<Result> {
    const result = (this.#queues.get(owner) ?? Promise.resolve()).then(task)
    const last = result.catch(() => undefined)
    this.#queues.set(owner, last)
    await last
    if (this.#queues.get(owner) === last) this.#queues.delete(owner)
    return result
  }
}
