import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { openTcpProxy } from '../../src/cli/server/tcp-proxy.ts'

afterEach(() => vi.useRealTimers())

/** Sends two requests on one connection, to a runtime that drops each connection at its second request. */
async function secondAnswer(idleMs) {
  vi.useFakeTimers({ toFake: ['Date'] })
  const runtime = createServer((socket) =>
    socket
      .on('error', () => socket.destroy())
      .once('data', (request) => {
        socket.write(`answer to ${request}`)
        socket.once('data', () => socket.destroy())
      }),
  ).listen(0, '127.0.0.1')
  await once(runtime, 'listening')
  const proxy = await openTcpProxy('127.0.0.1', 0, runtime.address().port)
  onTestFinished(() => {
    proxy.close()
    runtime.close()
  })

  const client = connect(proxy.port, '127.0.0.1').setEncoding('utf8')
  client.write('GET /first')
  await once(client, 'data')
  vi.advanceTimersByTime(idleMs)
  client.write('POST /second')
  const [answer] = await Promise.race([once(client, 'data'), once(client, 'end')])
  return answer
}

test('a request that the runtime drops with an idle connection is sent again', async () => {
  expect(await secondAnswer(5000)).toBe('answer to POST /second')
})

test('one that it drops for any other reason is not, since it may have been acted on', async () => {
  expect(await secondAnswer(100)).toBeUndefined()
})
