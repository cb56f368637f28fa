import { type Context, Hono } from 'hono'
import { errorPage } from '../../../reports/console/error.ts'
import { renderConsolePage, renderSignedOutPage } from '../../../reports/console/frame.ts'
import { noticeText } from '../../../reports/console/notices.ts'
import { ABILITIES, type Viewer } from '../../../reports/console/viewer.ts'
import { ApiError } from '../../core/errors.ts'
import { servicesOf } from '../../durable/services.ts'
import { type Caller, hasScope, requireScope } from '../../ledger/keys.ts'
import { asApiError } from '../http/errors.ts'
import { mayLog } from '../http/logging.ts'
import { type AppEnv, originOf, type Route } from '../http/route.ts'
import { createInternalApi, type InternalApi } from './api-client.ts'
import { readCookie } from './cookie.ts'
import { episodePages } from './episodes.ts'
import { evaluationActions } from './evaluation-actions.ts'
import { evaluationPages } from './evaluations.ts'
import { fieldsOf } from './fields.ts'
import { readGenuineForm, refusePostsFromElsewhere } from './forgery.ts'
import { type Answer, type ConsoleRoute, page } from './handler.ts'
import { jobPages } from './jobs.ts'
import { keyPages } from './keys.ts'
import { modelPages } from './models.ts'
import { overviewPage } from './overview.ts'
import { paidWorkForms } from './paid-work.ts'
import { htmlResponse, PRIVATE_HEADERS } from './responses.ts'
import { signedInCaller, signInRoutes, toSignIn } from './sign-in.ts'
import { spendPage } from './spend.ts'
import { csrfTokenOf } from './tokens.ts'
import { trialPages } from './trials.ts'

const unknownPage = page('/*', 'listModels', async ({ c }) => {
  const { pathname, search } = new URL(c.req.url)
  if (pathname.endsWith('/')) return c.redirect(pathname.replace(/\/+$/, '') + search, 303)
  throw new ApiError(404, 'not_found', 'The console has no page at this address.')
})

const PAGES: ConsoleRoute[] = [
  ...[overviewPage, evaluationPages, evaluationActions, paidWorkForms, modelPages, trialPages],
  ...[episodePages, jobPages, spendPage, keyPages, unknownPage],
].flat()

async function viewerOf(c: Context<AppEnv>, caller: Caller, api: InternalApi): Promise<Viewer> {
  return {
    key: caller.key && { id: caller.key.id, name: caller.key.name },
    scopes: caller.scopes,
    abilities: new Set(ABILITIES.filter((ability) => hasScope(caller, api.scopesFor(ability)))),
    isRateLimited: Boolean(caller.key?.requestsPerMinute),
    csrf: await csrfTokenOf(servicesOf(c.env), readCookie(c) ?? ''),
    origin: originOf(c),
  }
}

async function serve(c: Context<AppEnv>, { method, needs, handle }: ConsoleRoute, api: InternalApi): Promise<Response> {
  const caller = await signedInCaller(c)
  if (!caller) return toSignIn(c)
  const viewer = await viewerOf(c, caller, api)
  let answer: Answer
  try {
    const values = method === 'post' ? await readGenuineForm(c) : new URL(c.req.url).searchParams
    requireScope(caller, api.scopesFor(needs))
    const id = c.req.param('id') ?? ''
    answer = await handle({ c, api: api.clientFor(c, caller), caller, viewer, id, fields: fieldsOf(values) })
  } catch (thrown) {
    const error = asApiError(thrown, c.get('requestId'))
    // The key was revoked while the page was being made.
    if (error.status === 401) return toSignIn(c)
    answer = errorPage(error)
  }
  if (answer instanceof Response) return answer
  return htmlResponse(c, await renderConsolePage(viewer, answer, noticeText(c.req.query('done'))), answer.status)
}

/** The console's pages, which get all their data from these routes of the API. */
export function createConsole(routes: Route[]): Hono<AppEnv> {
  const api = createInternalApi(routes)
  const app = new Hono<AppEnv>()
  app.use(async (c, next) => {
    await next()
    for (const [name, value] of Object.entries(PRIVATE_HEADERS)) c.res.headers.set(name, value)
  })
  app.use(refusePostsFromElsewhere)
  app.route('/', signInRoutes)
  for (const route of PAGES) app.on(route.method, route.path, (c) => serve(c, route, api))
  app.onError(async (thrown, c) => {
    const error =
      thrown instanceof ApiError || mayLog(c.env, c.req.raw)
        ? asApiError(thrown, c.get('requestId'))
        : new ApiError(500, 'internal_error', 'The server failed. Signing in with a key will log the cause.')
    return htmlResponse(c, await renderSignedOutPage(errorPage(error)), error.status)
  })
  return app
}
