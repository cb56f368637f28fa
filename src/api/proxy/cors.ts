import type { MiddlewareHandler } from 'hono'
import { cors } from 'hono/cors'
import type { AppEnv } from '../http/route.ts'
import { DECISION_HEADERS } from './decision-headers.ts'

function isAllowed(origin: string, allowed: string): boolean {
  const origins = allowed.split(/[\s,]+/).map((each) => each.replace(/\/$/, '').toLowerCase())
  return origins.includes('*') || origins.includes(origin)
}

const allowListedOrigins = cors({
  origin: (origin, c) => (origin && isAllowed(origin, c.env.ROSTRUM_ALLOWED_ORIGINS) ? origin : null),
  allowMethods: ['GET', 'POST'],
  exposeHeaders: ['x-request-id', 'request-id', 'retry-after', ...DECISION_HEADERS],
  maxAge: 600,
})

/** Lets pages of the origins in `ROSTRUM_ALLOWED_ORIGINS` call the proxy and list the models. They still need a key. */
export const browserAccess: MiddlewareHandler<AppEnv> = (c, next) => {
  const method = c.req.header('access-control-request-method') ?? c.req.method
  const changesModels = c.req.path === '/v1/models' && method !== 'GET'
  return c.env.ROSTRUM_ALLOWED_ORIGINS && !changesModels ? allowListedOrigins(c, next) : next()
}
