import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

const BACKLOG = 4096
const IDLE_TIMEOUT_MS = 4500
const MAX_RESEND_CHUNKS = 64

export interface TcpProxy {
  port: number
  close(): void
}

/**
 * workerd closes a connection that has been idle for five seconds, even if a request arrived while it was too busy to
 * look. That request is unread, and is sent again on a new connection.
 */
function wasDropped(unanswered: Buffer[], answeredAt: number | undefined): boolean {
  const timedOut = answeredAt !== undefined && Date.now() - answeredAt > IDLE_TIMEOUT_MS
  return timedOut && /^[A-Z]+ \//.test(unanswered[0]?.toString('latin1', 0, 10) ?? '')
}

function relay(client: Socket, port: number, resend: Buffer[] = []): void {
  const runtime = connect({ host: '127.0.0.1', port, noDelay: true })
  let unanswered: Buffer[] = []
  let answeredAt: number | undefined

  function recordChunk(chunk: Buffer): void {
    // Past this it is a WebSocket's stream or an upload that is being read, and neither is sent again.
    if (unanswered.push(chunk) > MAX_RESEND_CHUNKS) answeredAt = undefined
    if (answeredAt === undefined) unanswered = []
  }
  function hangUp(): void {
    // A socket that is already closing cannot be reset, and has nothing left to cancel.
    if (runtime.readyState === 'open') runtime.resetAndDestroy()
    else runtime.destroy()
  }

  for (const chunk of resend) runtime.write(chunk)
  client.on('data', recordChunk).once('close', hangUp).pipe(runtime, { end: false })
  runtime.on('data', () => {
    unanswered = []
    answeredAt = Date.now()
  })
  runtime.pipe(client, { end: false })
  runtime.on('error', () => runtime.destroy())
  runtime.on('close', () => {
    client.off('data', recordChunk).off('close', hangUp).unpipe(runtime)
    if (!client.destroyed && wasDropped(unanswered, answeredAt)) relay(client, port, unanswered)
    else client.resume().end()
  })
}

/**
 * A TCP proxy in front of workerd, which turns a client's close into a reset. workerd notices a reset at once, but a
 * normal close only when it next writes, so a client that hung up on a slow reply would cancel nothing.
 */
export async function openTcpProxy(host: string, port: number, runtimePort: number): Promise<TcpProxy> {
  const clients = new Set<Socket>()
  const server = createServer({ noDelay: true }, (client) => {
    clients.add(client)
    client.on('close', () => clients.delete(client))
    client.on('error', () => client.destroy())
    relay(client, runtimePort)
  })
  await once(server.listen({ host, port, backlog: BACKLOG }), 'listening')
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close()
      for (const client of clients) client.destroy()
    },
  }
}
