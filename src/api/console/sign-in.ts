import { type Context, Hono } from 'hono'
import type { Form } from '../../../reports/console/form.ts'
import { noticeText } from '../../../reports/console/notices.ts'
import { HOME, SIGN_IN, withQuery } from '../../../reports/console/paths.ts'
import { renderLinkConfirmation, renderSignIn } from '../../../reports/console/sign-in.ts'
import { ApiError } from '../../core/errors.ts'
import { newToken } from '../../core/ids.ts'
import { servicesOf } from '../../durable/services.ts'
import { authorise, type Caller, SCOPES } from '../../ledger/keys.ts'
import type { AppEnv } from '../http/route.ts'
import { clearCookie, readCookie, writeCookie } from './cookie.ts'
import { isFromElsewhere, readGenuineForm } from './forgery.ts'
import { htmlResponse } from './responses.ts'
import { csrfTokenOf, findSession, issueToken, takeToken } from './tokens.ts'

export async function signedInCaller(c: Context<AppEnv>): Promise<Caller | undefined> {
  const cookie = readCookie(c)
  return cookie === undefined ? undefined : findSession(servicesOf(c.env), cookie)
}

/** Sends a visitor to sign in, and afterwards back to the page that they asked for. */
export function toSignIn(c: Context<AppEnv>): Response {
  const { pathname, search } = new URL(c.req.url)
  const next = pathname === HOME ? undefined : pathname + search
  const done = c.req.method === 'POST' ? 'session-ended' : undefined
  return c.redirect(withQuery(SIGN_IN, { next, done }), 303)
}

/** Only a path of the console, so that a crafted address cannot lead on to another site. */
function destinationOf(next: string | null | undefined): string {
  if (!next?.startsWith(`${HOME}/`)) return HOME
  // Parsing resolves any ".." and encodes what a header cannot hold.
  const { pathname, search } = new URL(next, 'http://rostrum.invalid')
  return pathname.startsWith(`${HOME}/`) ? pathname + search : HOME
}

/** A form for a visitor who may have no cookie yet. */
async function anonymousForm(c: Context<AppEnv>, next?: string | null, error?: ApiError): Promise<Form> {
  let cookie = readCookie(c)
  if (cookie === undefined) {
    cookie = newToken()
    writeCookie(c, cookie)
  }
  const values = new URLSearchParams({ next: destinationOf(next) })
  return { csrf: await csrfTokenOf(servicesOf(c.env), cookie), nonce: '', values, error }
}

async function endSession(c: Context<AppEnv>): Promise<void> {
  const cookie = readCookie(c)
  if (cookie !== undefined) await takeToken(servicesOf(c.env), 'session', cookie)
}

/** The token is always new, so that a cookie which someone planted never becomes a session. */
async function startSession(c: Context<AppEnv>, caller: Caller, next?: string | null): Promise<Response> {
  await endSession(c)
  writeCookie(c, await issueToken(servicesOf(c.env), 'session', caller))
  return c.redirect(destinationOf(next), 303)
}

async function signInWithLink(c: Context<AppEnv>): Promise<Response> {
  const caller = await takeToken(servicesOf(c.env), 'link', c.req.param('token') ?? '')
  if (caller) return startSession(c, caller)
  return c.redirect(withQuery((await signedInCaller(c)) ? HOME : SIGN_IN, { done: 'link-used' }), 303)
}

export const signInRoutes = new Hono<AppEnv>()

signInRoutes.get('/sign-in', async (c) => {
  const { next, done } = c.req.query()
  if (await signedInCaller(c)) return c.redirect(destinationOf(next), 303)
  return htmlResponse(c, await renderSignIn(await anonymousForm(c, next), noticeText(done)))
})

signInRoutes.post('/sign-in', async (c) => {
  const fields = await readGenuineForm(c)
  try {
    const key = fields.get('key')?.trim()
    if (!key) throw new ApiError(400, 'missing_field', 'Enter a key.', 'key')
    return await startSession(c, await authorise(servicesOf(c.env), key, SCOPES), fields.get('next'))
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    return htmlResponse(c, await renderSignIn(await anonymousForm(c, fields.get('next'), error)), error.status)
  }
})

signInRoutes.get('/link/:token', async (c) => {
  // Another site could otherwise sign a visitor in as its own key, and a preview would use the link up.
  const needsConsent = isFromElsewhere(c) || c.req.raw.method === 'HEAD' || c.req.header('sec-purpose') !== undefined
  return needsConsent ? htmlResponse(c, await renderLinkConfirmation(await anonymousForm(c))) : signInWithLink(c)
})

signInRoutes.post('/link/:token', async (c) => {
  await readGenuineForm(c)
  return signInWithLink(c)
})

signInRoutes.post('/sign-out', async (c) => {
  if (await signedInCaller(c)) {
    await readGenuineForm(c)
    await endSession(c)
    clearCookie(c)
  }
  return c.redirect(withQuery(SIGN_IN, { done: 'signed-out' }), 303)
})
