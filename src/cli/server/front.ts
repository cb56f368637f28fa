import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

const BACKLOG = 4096

export interface Front {
  port: number
  close(): void
}

/**
 * Listens in the runtime's place, and passes bytes to and from it. workerd notices a reset connection at once, but one
 * that was closed in the usual way only when it next writes, so a client that hung up on a slow reply would cancel nothing.
 */
export async function openFront(host: string, port: number, runtimePort: number): Promise<Front> {
  const clients = new Set<Socket>()
  const server = createServer({ noDelay: true }, (client) => {
    const runtime = connect({ host: '127.0.0.1', port: runtimePort, noDelay: true })
    clients.add(client)
    client.pipe(runtime, { end: false })
    runtime.pipe(client)
    runtime.on('error', () => client.destroy())
    client.on('error', () => client.destroy())
    client.on('close', () => {
      clients.delete(client)
      // A socket that is already closing cannot be reset, and has nothing left to cancel.
      if (runtime.readyState === 'open') runtime.resetAndDestroy()
      else runtime.destroy()
    })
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
