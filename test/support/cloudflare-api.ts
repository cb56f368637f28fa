// As much of Cloudflare's API as the real wrangler needs for a deployment: one user, with two new accounts.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'

interface Account {
  id: string
  name: string
  subdomain?: string
  databases: { name: string; uuid: string }[]
  /** The metadata of the latest upload. */
  worker?: Record<string, unknown>
  secrets: string[]
}

interface CloudflareApi {
  url: string
  accounts: Account[]
  close(): void
}

const succeed = (result: unknown): Response =>
  Response.json({ success: true, errors: [], messages: [], result, result_info: { page: 1, per_page: 50 } })

const fail = (status: number, code: number, message: string): Response =>
  Response.json({ success: false, errors: [{ code, message }], messages: [], result: null }, { status })

async function jsonPart(request: Request, name: string): Promise<Record<string, unknown>> {
  const part = (await request.formData()).get(name)
  return JSON.parse(typeof part === 'string' ? part : await part.text())
}

async function answerForWorker(account: Account, route: string, request: Request): Promise<Response> {
  if (route === 'PUT /workers/scripts/rostrum') {
    if (!account.subdomain) return fail(403, 10063, 'You need a workers.dev subdomain in order to proceed.')
    account.worker = await jsonPart(request, 'metadata')
    return succeed({ id: 'rostrum', deployment_id: randomUUID(), startup_time_ms: 1 })
  }
  if (!account.worker) return fail(404, 10007, 'This Worker does not exist on your account.')
  switch (route) {
    case 'GET /workers/services/rostrum':
      return succeed({ default_environment: { script: { tag: 'tag', last_deployed_from: 'wrangler' } } })
    case 'GET /workers/scripts/rostrum/subdomain':
    case 'POST /workers/scripts/rostrum/subdomain':
      return succeed({ enabled: true, previews_enabled: true })
    case 'GET /workers/scripts/rostrum/deployments':
      return succeed({ deployments: [] })
    case 'GET /workers/scripts/rostrum/secrets':
      return succeed(account.secrets.map((name) => ({ name, type: 'secret_text' })))
    case 'GET /workers/scripts/rostrum/settings':
      return succeed({ bindings: [] })
    case 'PATCH /workers/scripts/rostrum/settings': {
      const { bindings } = await jsonPart(request, 'settings')
      account.secrets.push(...(bindings as { name: string }[]).map(({ name }) => name))
      return succeed({})
    }
    default:
      return fail(404, 7003, `No route for ${route}`)
  }
}

async function answerForAccount(account: Account, route: string, request: Request): Promise<Response> {
  if (/^POST \/d1\/database\/.+\/query$/.test(route)) return succeed([{ success: true, results: [], meta: {} }])
  if (route.startsWith('GET /workers/subdomains/')) return fail(404, 10032, 'The subdomain is available.')
  switch (route) {
    case 'GET /d1/database':
      return succeed(account.databases)
    case 'POST /d1/database':
      account.databases.push({ name: (await request.json()).name, uuid: randomUUID() })
      return succeed(account.databases.at(-1))
    case 'PUT /workers/subdomain':
      account.subdomain = (await request.json()).subdomain
      return succeed({ subdomain: account.subdomain })
    case 'GET /workers/subdomain':
      return account.subdomain ? succeed({ subdomain: account.subdomain }) : fail(404, 10007, 'There is none.')
    case 'GET /workers/scripts':
      return succeed([])
    default:
      return answerForWorker(account, route, request)
  }
}

export async function startCloudflareApi(): Promise<CloudflareApi> {
  const accounts: Account[] = [
    { id: 'a'.repeat(32), name: 'Home', databases: [], secrets: [] },
    { id: 'b'.repeat(32), name: 'Work', databases: [], secrets: [] },
  ]

  async function answer(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url)
    const [, id, rest] = pathname.match(/^\/accounts\/(\w+)(\/.+)$/) ?? []
    const account = accounts.find((known) => known.id === id)
    if (account) return answerForAccount(account, `${request.method} ${rest}`, request)
    if (pathname === '/accounts') return succeed(accounts)
    if (pathname === '/memberships') return succeed(accounts.map((member) => ({ account: member })))
    if (pathname === '/user') return succeed({ email: 'user@example.invalid' })
    if (pathname === '/user/tokens/verify') return succeed({ status: 'active' })
    return fail(404, 7003, `No route for ${pathname}`)
  }

  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming
    const body = method === 'GET' ? undefined : await buffer(incoming)
    const contentType = { 'content-type': headers['content-type'] ?? '' }
    const response = await answer(new Request(`http://localhost${url}`, { method, headers: contentType, body }))
    outgoing.writeHead(response.status, { 'content-type': 'application/json' }).end(await response.text())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    accounts,
    close() {
      server.closeAllConnections()
      server.close()
    },
  }
}
