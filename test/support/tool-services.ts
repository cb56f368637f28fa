// The far side of the outside tools, on one local port: a real MCP server, and stand-ins for Tavily and SearXNG.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { z } from 'zod'

export const KEY = 'tool-secret-0123456789'

const RESULTS = [
  { title: 'Timetable', url: 'https://ferries.example/marigold', content: 'Marigold sails on Tuesdays.' },
]

function mcpServer() {
  const server = new McpServer({ name: 'harbour', version: '1.0.0' })
  const add = {
    description: 'Adds two numbers.',
    inputSchema: { a: z.number(), b: z.number() },
    outputSchema: { sum: z.number() },
  }
  server.registerTool('math.add', add, ({ a, b }) => ({ content: [], structuredContent: { sum: a + b } }))
  server.registerTool('sink', { description: 'Always fails.' }, () => {
    throw new Error(`The boat sank, with ${KEY} on board.`)
  })
  return server
}

/** Its tools answer with the arguments that the SDK's own validation let through. */
function bookingServer() {
  const server = new McpServer({ name: 'booking', version: '1.0.0' })
  const echo = (args) => ({ content: [{ type: 'text' as const, text: JSON.stringify(args) }] })
  const inputSchema = {
    price: z.number(),
    seats: z.union([z.int(), z.array(z.int())]),
    note: z.string().optional(),
    // This pattern is invalid under the `u` flag, as many written for Python are.
    code: z.string().regex(/^[\w-\d]+$/),
  }
  server.registerTool('book', { inputSchema }, echo)
  server.registerTool('tip', { inputSchema: { amount: z.number().meta({ $ref: 'money.json' }) } }, echo)
  return server
}

const MCP_SERVERS = { '/mcp': mcpServer, '/booking': bookingServer }

export async function startServices() {
  const requests = []
  const sessions = new Map()

  async function serveMcp(request, response, body) {
    let transport = sessions.get(request.headers['mcp-session-id'])
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => void sessions.set(id, transport),
        onsessionclosed: (id) => void sessions.delete(id),
      })
      await MCP_SERVERS[request.url]().connect(transport)
    }
    await transport.handleRequest(request, response, body)
  }

  const server = createServer(async (request, response) => {
    const { pathname: path, searchParams } = new URL(request.url, 'http://localhost')
    const { method, headers } = request
    const body = method === 'POST' ? await json(request) : undefined
    requests.push({ method, path, query: Object.fromEntries(searchParams), headers, body })
    const answer = (status, value) => response.writeHead(status).end(JSON.stringify(value))
    if (path.startsWith('/moved')) return response.writeHead(307, { location: '/elsewhere' }).end()
    if (path === '/searxng/search') return answer(200, { results: RESULTS, unresponsive_engines: [] })
    if (path === '/blocked/search') return answer(200, { results: [], unresponsive_engines: [['brave', 'CAPTCHA']] })
    if (path === '/html-only/search') return answer(403, 'Forbidden')
    if (path.startsWith('/lost')) return answer(404, `Cannot ${method} ${request.url}`)
    if (headers.authorization !== `Bearer ${KEY}`)
      return answer(401, { detail: { error: `Bad: ${headers.authorization}` } })
    if (path === '/tavily/search') return answer(200, { query: body.query, results: RESULTS })
    return path in MCP_SERVERS ? serveMcp(request, response, body) : answer(404, 'Not found')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    sessions,
    close() {
      server.closeAllConnections()
      server.close()
    },
  }
}
