// Refuses form posts that another site made the browser send.

import type { Context, MiddlewareHandler } from 'hono'
import { timingSafeEqual } from 'hono/utils/buffer'
import { ApiError } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { servicesOf } from '../../durable/services.ts'
import { readText } from '../http/body.ts'
import { type AppEnv, originOf } from '../http/route.ts'
import { readCookie } from './cookie.ts'
import { csrfTokenOf } from './tokens.ts'

/**
 * Whether the browser says that another origin made this request. `same-site` counts, since that is any other port of
 * 127.0.0.1. Over plain HTTP on a network browsers send only `Origin`, which from our no-referrer pages is `null`.
 */
export function isFromElsewhere(c: Context<AppEnv>): boolean {
  const site = c.req.header('sec-fetch-site')
  if (site !== undefined) return site !== 'same-origin' && site !== 'none'
  const origin = c.req.header('origin') ?? 'null'
  return !['null', new URL(c.req.url).origin, originOf(c)].includes(origin)
}

function forgedFormError(): ApiError {
  const message =
    'Nothing was changed: this form came from another site, or from before your last sign-in. ' +
    'Open the page again and send it from there. The console needs cookies.'
  return new ApiError(403, 'forged_form', message)
}

export const refusePostsFromElsewhere: MiddlewareHandler<AppEnv> = (c, next) => {
  if (c.req.method === 'POST' && isFromElsewhere(c)) throw forgedFormError()
  return next()
}

/** The fields of a posted form. A browser may not say where a post is from, so each must also have the form's token. */
export async function readGenuineForm(c: Context<AppEnv>): Promise<URLSearchParams> {
  const cookie = readCookie(c)
  if (cookie === undefined) throw forgedFormError()
  const fields = new URLSearchParams(await readText(c, LIMITS.bodyBytes))
  const expected = await csrfTokenOf(servicesOf(c.env), cookie)
  if (!(await timingSafeEqual(expected, fields.get('csrf') ?? ''))) throw forgedFormError()
  return fields
}
