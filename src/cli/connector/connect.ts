import { setTimeout as sleep } from 'node:timers/promises'
import { quote } from '../../core/errors.ts'
import { CLOSE_DISMISSED, socketPath } from '../../models/device-protocol.ts'
import { type Disconnect, errorMessageIn, serveSocket } from './socket.ts'
import { createForwarder } from './upstream.ts'

const FIRST_WAIT_MS = 250
const MAX_WAIT_MS = 5000

export interface ConnectorOptions {
  /** The Rostrum server's URL. */
  server: string
  /** The device's connect token, or an admin key. */
  key: string
  id: string
  upstream: string
  /** Settings of the device, which only an admin key may give. */
  model?: string | undefined
  maxConcurrency?: number | undefined
}

function log(message: string): void {
  console.error(message.replace(/\p{Cc}/gu, ' '))
}

function checkUrl(name: string, url: string, example: string): void {
  if (/^https?:\/\//.test(url) && URL.canParse(url)) return
  throw new Error(`${name} is ${quote(url)}, which is not an HTTP URL. Give one like ${example}.`)
}

/** Creates the device, or brings the settings of an existing one up to date. */
async function register({ server, key, id, model, maxConcurrency }: ConnectorOptions, exists: boolean): Promise<void> {
  const response = await fetch(`${server}/v1/models${exists ? `/${encodeURIComponent(id)}` : ''}`, {
    method: exists ? 'PATCH' : 'POST',
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
    body: JSON.stringify({ ...(!exists && { id, kind: 'device' }), model, maxConcurrency }),
    redirect: 'manual',
  })
  const body = await response.text()
  if (response.ok) return log(`${exists ? 'Updated' : 'Registered'} the device "${id}".`)
  const needsAdmin = response.status === 401 || response.status === 403
  const reason = needsAdmin ? '--model and --max-concurrency need an admin key.' : errorMessageIn(body, response.status)
  if (!exists) throw new Error(`"${id}" could not be registered. ${reason}`)
  log(`The settings of "${id}" stay as they were. ${reason}`)
}

function isPermanent({ status, code }: Disconnect): boolean {
  return code === CLOSE_DISMISSED || (status !== undefined && status < 500 && status !== 408 && status !== 429)
}

/** Keeps a device connected. It ends only by throwing, when the server refuses it permanently. */
export async function connect(given: ConnectorOptions): Promise<never> {
  checkUrl('ROSTRUM_URL', given.server, 'http://192.168.1.20:8787')
  checkUrl('--upstream', given.upstream, 'http://localhost:11434/v1')
  const connection = { ...given, server: given.server.replace(/(\/v1)?\/*$/, '') }
  const { server, key, id, upstream } = connection
  const url = server.replace(/^http/, 'ws') + socketPath(id)
  const forward = createForwarder(upstream, process.env.ROSTRUM_UPSTREAM_KEY)
  let settingsSent = given.model === undefined && given.maxConcurrency === undefined
  let mayRegister = true
  let wait = FIRST_WAIT_MS
  let lastReason = ''

  async function onOpen(): Promise<void> {
    mayRegister = false
    wait = FIRST_WAIT_MS
    lastReason = ''
    if (!settingsSent) await register(connection, true).catch(() => log(`The settings of "${id}" could not be sent.`))
    settingsSent = true
    log(`Connected to ${server} as "${id}", relaying to ${upstream}.`)
  }

  for (;;) {
    const end = await serveSocket(url, key, forward, onOpen)
    // Only an admin key is told that a device does not exist: to any other, that is a 401.
    if (end.status === 404 && mayRegister) {
      await register(connection, false)
      mayRegister = false
      settingsSent = true
      continue
    }
    if (isPermanent(end)) throw new Error(end.reason)
    if (end.reason !== lastReason)
      log(`No connection to ${server} (${end.reason.replace(/\.$/, '')}). Trying again until there is.`)
    lastReason = end.reason
    await sleep(wait * (0.5 + Math.random() / 2))
    wait = Math.min(MAX_WAIT_MS, wait * 2)
  }
}
