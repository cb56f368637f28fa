// The built product with the runtime's inspector open, which is the only way to read an isolate's heap.

import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { WebSocket } from 'ws'
import { freePort } from '../test/support/port.ts'
import { startRostrum, tempFolder } from '../test/support/server.ts'

/** `heapMb` is what the Worker's isolate holds, its Durable Objects and its garbage included. */
export async function startInspected(folder = tempFolder()) {
  const address = `127.0.0.1:${await freePort()}`
  const wrapper = join(folder, 'workerd')
  const runtime = createRequire(import.meta.url)('workerd').default
  writeFileSync(wrapper, `#!/bin/sh\nexec "${runtime}" "$@" --inspector-addr=${address}\n`, { mode: 0o755 })
  const rostrum = await startRostrum({ folder, env: { MINIFLARE_WORKERD_PATH: wrapper } })

  const socket = new WebSocket(`ws://${address}/core:user:rostrum`)
  await once(socket, 'open')
  const waiting = new Map()
  socket.on('message', (data) => {
    const { id, result } = JSON.parse(String(data))
    waiting.get(id)?.(result)
  })
  socket.on('error', () => socket.terminate())

  function ask(method: string): Promise<Record<string, number>> {
    const id = waiting.size + 1
    return new Promise((resolve) => {
      waiting.set(id, resolve)
      socket.send(JSON.stringify({ id, method }))
    })
  }

  async function heapMb(): Promise<number> {
    const usage = await ask('Runtime.getHeapUsage')
    return (usage.usedSize + (usage.embedderHeapUsedSize ?? 0) + (usage.backingStorageSize ?? 0)) / 2 ** 20
  }

  /** The same after a collection, which the runtime makes only once the isolate has some work. */
  async function liveMb(): Promise<number> {
    await Promise.all(
      [ask('HeapProfiler.collectGarbage'), rostrum.call('GET', '/health')].map((answer) =>
        Promise.race([answer, sleep(1000)]),
      ),
    )
    return heapMb()
  }

  return { rostrum, heapMb, liveMb }
}
