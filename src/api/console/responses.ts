import type { Context } from 'hono'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { securityPolicy } from '../../../reports/assets.ts'
import { CONSOLE_ASSETS } from '../../../reports/console/assets.ts'
import type { AppEnv } from '../http/route.ts'

/** A page may hold a new key or a prompt, so no cache keeps it, and Back after signing out shows nothing. */
export const PRIVATE_HEADERS = {
  'cache-control': 'no-store',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-robots-tag': 'noindex, nofollow',
  'cross-origin-resource-policy': 'same-origin',
}

export async function htmlResponse(c: Context<AppEnv>, document: string, status = 200): Promise<Response> {
  const policy = `${await securityPolicy(CONSOLE_ASSETS)}; frame-ancestors 'none'`
  return c.html(document, status as ContentfulStatusCode, { 'content-security-policy': policy })
}
