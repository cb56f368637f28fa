import { type Context, Hono } from 'hono'
import { routePath } from 'hono/route'
import { z } from 'zod'
import { ApiError, quote } from '../core/errors.ts'
import { newId } from '../core/ids.ts'
import { LIMITS } from '../core/limits.ts'
import { log } from '../core/log.ts'
import { servicesOf } from '../durable/services.ts'
import { noteRefusal } from '../evaluations/program/model-access.ts'
import { isEpisodeToken } from '../evaluations/program/token.ts'
import { authorise, SCOPES } from '../ledger/keys.ts'
import { counting } from '../ledger/permit.ts'
import { createConsole } from './console/app.ts'
import { signInLinkRoute } from './console/link-route.ts'
import { control } from './control.ts'
import { documentRoutes } from './documents.ts'
import { liveEpisodeRoutes } from './episodes/live-routes.ts'
import { episodeRoutes } from './episodes/routes.ts'
import { compareRoute } from './evaluations/compare.ts'
import { importRoute } from './evaluations/import.ts'
import { evaluationRoutes } from './evaluations/routes.ts'
import { savingRoute } from './evaluations/saving.ts'
import { health } from './health.ts'
import { apiErrors, asApiError } from './http/errors.ts'
import { mayLog } from './http/logging.ts'
import { type AppEnv, keyOf, originOf, type Route, route } from './http/route.ts'
import { jobRoutes } from './jobs.ts'
import { keyRoutes } from './keys.ts'
import { ledgerRoutes } from './ledger.ts'
import { deviceRoutes } from './models/devices.ts'
import { modelRoutes } from './models/routes.ts'
import { trialRoutes } from './models/trials.ts'
import { browserAccess } from './proxy/cors.ts'
import { proxyRoutes } from './proxy/route.ts'
import { reportRoutes } from './reports/routes.ts'
import { routerRoutes } from './routers.ts'
import { episodeSteppingRoutes } from './stepping/episodes.ts'
import { openEnvRoutes } from './stepping/openenv.ts'
import { rewardsRoute, rolloutRoutes } from './stepping/rollouts.ts'
import { storageRoute } from './storage.ts'
import { suiteRoutes } from './suites/routes.ts'
import { synthesisRoutes } from './suites/synthesis.ts'
import { tau2Routes } from './suites/tau2.ts'
import { toolRoutes } from './tools.ts'
import { listWork } from './work.ts'

const openApi = route({
  method: 'get',
  path: '/openapi.json',
  summary: 'This document',
  scopes: 'public',
  response: z.unknown(),
  async handle({ c }) {
    const { openApiDocument } = await import('./http/openapi.ts')
    return openApiDocument(routes, originOf(c))
  },
})

const routes: Route[] = [
  ...[proxyRoutes, modelRoutes, deviceRoutes, keyRoutes, ledgerRoutes],
  ...[evaluationRoutes, episodeRoutes, episodeSteppingRoutes, openEnvRoutes, rolloutRoutes, reportRoutes],
  ...[synthesisRoutes, tau2Routes, suiteRoutes, routerRoutes, rewardsRoute, toolRoutes, documentRoutes, jobRoutes],
  ...[compareRoute, importRoute, savingRoute, liveEpisodeRoutes, trialRoutes],
  ...[listWork, signInLinkRoute, storageRoute, health, openApi],
].flat()

/** A connection that is closed on an unread body is reset, and its client may then never see the refusal. */
async function discardBody({ body, bodyUsed, headers }: Request): Promise<void> {
  const worthReading = Number(headers.get('content-length')) <= 2 * LIMITS.uploadBytes && headers.has('content-length')
  if (body && !bodyUsed && worthReading) await body.pipeTo(new WritableStream()).catch(() => undefined)
}

/** A path under a route, such as a mistyped one, gets that route's shape of error too. */
function errorResponse(c: Context<AppEnv>, error: ApiError): Response {
  const format = proxyRoutes.find(({ path }) => c.req.path.startsWith(path))?.errorFormat ?? apiErrors
  const { status, body } = format.write(error, c.get('requestId') ?? '')
  return Response.json(body, { status, headers: error.headers })
}

export const app = new Hono<AppEnv>()

// Ahead of the middleware, so that its polls are neither logged nor counted as requests.
app.route('/control', control)

app.use(async (c, next) => {
  const request = newId('req')
  const start = Date.now()
  c.set('requestId', request)
  const handled = counting('requests', next())
  // A hang-up would end the handler at once, and lose any paid call that it is waiting for.
  c.executionCtx.waitUntil(handled)
  await handled
  const { status } = c.res
  if (status >= 400) await discardBody(c.req.raw)
  if (status !== 101) c.res.headers.set('x-request-id', request)
  // Anthropic's clients look for it under this name.
  if (c.req.path.startsWith('/v1/messages')) c.res.headers.set('request-id', request)
  // The route's pattern and not the path, which may hold a report's token.
  // The console's last match is always its page for unknown paths, so there it is the one that answered.
  const pattern = routePath(c, c.req.path.startsWith('/console') ? c.req.routeIndex : -1)
  // The ledger has each answered request to the proxy already, and logging it would add about 7% to its CPU time.
  if (status === 200 && proxyRoutes.some(({ path }) => path === pattern)) return
  if (!mayLog(c.env, c.req.raw)) return
  log('info', 'request', { request, method: c.req.method, route: pattern, status, ms: Date.now() - start })
})

for (const { path } of [...proxyRoutes, { path: '/v1/models' }, { path: '/v1/outcomes' }]) app.use(path, browserAccess)

app.get('/', (c) => c.redirect('/console'))

app.route('/console', createConsole(routes))

for (const { method, path, serve } of routes) app.on(method, path, serve)

app.onError((error, c) => {
  if (error instanceof ApiError || mayLog(c.env, c.req.raw))
    return errorResponse(c, asApiError(error, c.get('requestId')))
  const message = 'The server failed. Its owner can export this report with `rostrum report`, which logs the cause.'
  return errorResponse(c, new ApiError(500, 'internal_error', message))
})

app.notFound(async (c) => {
  const { path, method } = c.req
  const matches = (pattern: string): boolean => new RegExp(`^${pattern.replace(/:\w+/g, '[^/]+')}$`).test(path)
  const allow = [...new Set(routes.filter((known) => matches(known.path)).map((known) => known.method.toUpperCase()))]
  if (allow.length > 0) {
    const message = `${quote(path)} takes ${allow.join(' or ')}, not ${method}.`
    return errorResponse(c, new ApiError(405, 'method_not_allowed', message, null, { allow: allow.join(', ') }))
  }
  const key = keyOf(c.req.raw)
  if (key && isEpisodeToken(key))
    await noteRefusal(servicesOf(c.env), key, `${method} ${path}`, 'There is no such route.')
  else if (path.startsWith('/v1/')) await authorise(servicesOf(c.env), key, SCOPES)
  const message = `There is no route ${quote(path)}. /openapi.json lists them; a "/" in a model's id is written %2F.`
  return errorResponse(c, new ApiError(404, 'not_found', message))
})
