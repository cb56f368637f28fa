// MCP's revision of 2026-07-28 beside the earlier ones, against the official SDK's servers. tools.test.ts has the older SDK's.
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { startRostrum } from '../support/server.ts'

let rostrum: Awaited<ReturnType<typeof startRostrum>>
let registered = 0

beforeAll(async () => {
  rostrum = await startRostrum()
})
afterAll(() => rostrum.stop())

/** Answers a request in the server's place, or leaves it to the server. */
type Intercept = (message: { id: number; method: string }) => Response | undefined

/** Starts a server and registers it. `bookings` are the calls that ran, each with the era that it came in. */
async function register(legacy: 'stateless' | 'reject', intercept: Intercept = () => undefined) {
  const bookings: string[] = []
  const handler = createMcpHandler(
    ({ era }) => {
      const server = new McpServer({ name: 'ferries', version: '1.0.0' })
      // The new revision has clients repeat such an argument in a header.
      const inputSchema = z.object({ port: z.string().meta({ 'x-mcp-header': 'Port' }) })
      server.registerTool('book', { inputSchema }, ({ port }) => {
        bookings.push(`${port} ${era}`)
        return { content: [{ type: 'text', text: `Booked to ${port}.` }] }
      })
      return server
    },
    { legacy },
  )
  const http = createServer(async (incoming, outgoing) => {
    const body = await text(incoming)
    const init = { method: incoming.method, headers: incoming.headers as Record<string, string>, body }
    const response = intercept(JSON.parse(body)) ?? (await handler.fetch(new Request('http://localhost/mcp', init)))
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text())
  })
  await once(http.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    http.closeAllConnections()
    http.close()
  })
  const id = `ferries${++registered}`
  const url = `http://localhost:${(http.address() as AddressInfo).port}/mcp`
  const registration = await rostrum.request('POST', '/v1/tools', { id, kind: 'mcp', url })
  const book = () => rostrum.request('POST', `/v1/tools/${id}/call`, { name: 'book', arguments: { port: 'Elba' } })
  return { registration, book, bookings }
}

test.each([
  ['only the new revision', 'reject'],
  ['the new revision and the old', 'stateless'],
] as const)('a server that speaks %s is called in the new one, once', async (_, legacy) => {
  const { registration, book, bookings } = await register(legacy)
  expect(registration.body).toMatchObject({ functions: [{ name: 'book' }] })
  expect((await book()).body).toMatchObject({ content: 'Booked to Elba.', failed: false })
  expect(bookings).toEqual(['Elba modern'])
})

test.each([400, 404, 500, 200])(
  'an older server that answers discovery with a bare %i is still called',
  async (status) => {
    const { book, bookings } = await register('stateless', ({ method }) =>
      method === 'server/discover' ? new Response('What?', { status }) : undefined,
    )
    expect((await book()).body).toMatchObject({ content: 'Booked to Elba.' })
    expect(bookings).toEqual(['Elba legacy'])
  },
)

test('discovery is tried again after a 503, and a call that has been sent is not', async () => {
  const methods: string[] = []
  const { registration, book } = await register('reject', ({ method }) => {
    methods.push(method)
    return methods.length === 1 || method === 'tools/call' ? new Response('Busy.', { status: 503 }) : undefined
  })
  expect(registration.status).toBe(201)
  expect((await book()).body.error.message).toContain('answered 503')
  expect(methods.filter((method) => method === 'tools/call')).toHaveLength(1)
})

test('a server of a later revision is refused as too new', async () => {
  const error = { code: -32022, message: 'Unsupported protocol version', data: { supported: ['2099-01-01'] } }
  const { registration } = await register('reject', ({ id }) =>
    Response.json({ jsonrpc: '2.0', id, error }, { status: 400 }),
  )
  expect([registration.status, registration.body.error.message]).toEqual([
    422,
    expect.stringMatching(/is too new: it speaks only MCP 2099-01-01/),
  ])
})
