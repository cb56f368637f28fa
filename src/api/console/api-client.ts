// Calls the API's own routes within the process, so the console has their scopes, checks, rate limits and errors.

import { type Context, Hono } from 'hono'
import { type Query, withQuery } from '../../../reports/console/paths.ts'
import type { Ability } from '../../../reports/console/viewer.ts'
import { ApiError } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { type Caller, SCOPES, type Scope } from '../../ledger/keys.ts'
import type { Page } from '../../store/store.ts'
import type { AppEnv, Route } from '../http/route.ts'

type Method = 'GET' | 'POST' | 'PATCH' | 'DELETE'

/** Each method throws the route's `ApiError` if it refuses. */
export interface ApiClient {
  get<Answer>(path: string, query?: Query): Promise<Answer>
  /** The rows of every page of a list. */
  all<Row>(path: string, query?: Query): Promise<Row[]>
  send<Answer>(method: Method, path: string, body?: object, headers?: Record<string, string>): Promise<Answer>
  download(path: string, query?: Query): Promise<Response>
}

/** The route whose scopes decide whether a page offers each thing. */
const ROUTE_OF: Record<Ability, string> = {
  listEvaluations: 'get /v1/evaluations',
  evaluate: 'post /v1/evaluations',
  listModels: 'get /v1/models',
  checkModels: 'post /v1/models/:id/check',
  changeModels: 'post /v1/models',
  listJobs: 'get /v1/jobs',
  stopJobs: 'post /v1/jobs/:id/cancel',
  readSpend: 'get /v1/usage',
  readLiveTraffic: 'get /v1/episodes',
  deleteRecordings: 'delete /v1/episodes/:id/messages',
  manageKeys: 'get /v1/keys',
}

export interface InternalApi {
  scopesFor(ability: Ability): readonly Scope[]
  clientFor(c: Context<AppEnv>, caller: Caller): ApiClient
}

export function createInternalApi(routes: Route[]): InternalApi {
  const senders = new WeakMap<Request, { requestId: string; caller: Caller }>()
  const router = new Hono<AppEnv>()
  router.use((c, next) => {
    const sender = senders.get(c.req.raw)
    c.set('requestId', sender?.requestId ?? '')
    c.set('signedIn', sender?.caller)
    return next()
  })
  for (const { method, path, serve } of routes) router.on(method, path, serve)
  router.notFound(() => {
    throw new ApiError(404, 'not_found', 'There is nothing with that id.')
  })
  router.onError((error) => {
    throw error
  })

  const scopesByRoute = new Map(routes.map(({ method, path, scopes }) => [`${method} ${path}`, scopes]))

  function scopesFor(ability: Ability): readonly Scope[] {
    const scopes = scopesByRoute.get(ROUTE_OF[ability])
    if (!scopes) throw new Error(`The API has no route ${ROUTE_OF[ability]}.`)
    return scopes === 'public' ? SCOPES : scopes
  }

  function clientFor(c: Context<AppEnv>, caller: Caller): ApiClient {
    async function dispatch(path: string, init?: RequestInit): Promise<Response> {
      const request = new Request(new URL(path, c.req.url), init)
      senders.set(request, { requestId: c.get('requestId'), caller })
      return router.fetch(request, c.env, c.executionCtx)
    }
    const download: ApiClient['download'] = (path, query) => dispatch(withQuery(path, query))
    const get: ApiClient['get'] = async (path, query) => (await download(path, query)).json()

    async function all<Row>(path: string, query?: Query): Promise<Row[]> {
      const rows: Row[] = []
      let after: string | null = null
      do {
        const page: Page<Row> = await get(path, { ...query, limit: LIMITS.pageSize, after })
        rows.push(...page.data)
        after = page.next
      } while (after !== null)
      return rows
    }

    async function send<Answer>(method: Method, path: string, body = {}, headers = {}): Promise<Answer> {
      const response = await dispatch(path, { method, headers, body: JSON.stringify(body) })
      return response.status === 204 ? (undefined as Answer) : response.json()
    }
    return { get, all, send, download }
  }
  return { scopesFor, clientFor }
}

/** The API's path of one item, or of an action on it. */
export function apiPath(collection: string, id: string, action?: string): string {
  return `/v1/${collection}/${encodeURIComponent(id)}${action ? `/${action}` : ''}`
}
