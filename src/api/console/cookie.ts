// The console's one cookie. Before sign-in it is a random value that only protects the sign-in form.

import type { Context } from 'hono'
import { deleteCookie, getCookie, setCookie } from 'hono/cookie'
import type { CookieOptions } from 'hono/utils/cookie'
import { type AppEnv, originOf } from '../http/route.ts'
import { LIFETIME_SECONDS } from './tokens.ts'

function isHttps(c: Context<AppEnv>): boolean {
  const addresses = [c.req.url, originOf(c)]
  return addresses.some((url) => url.startsWith('https:')) || c.req.header('x-forwarded-proto') === 'https'
}

function cookieFor(c: Context<AppEnv>): { name: string; options: CookieOptions } {
  const options = { httpOnly: true, sameSite: 'Lax' } as const
  // With this prefix, a browser lets no sibling domain set the cookie.
  if (isHttps(c)) return { name: '__Host-rostrum-session', options: { ...options, secure: true, path: '/' } }
  // Browsers share cookies between a host's ports, and two local servers must not sign each other out.
  return { name: `rostrum-session-${new URL(c.req.url).port || 80}`, options: { ...options, path: '/console' } }
}

export function readCookie(c: Context<AppEnv>): string | undefined {
  return getCookie(c, cookieFor(c).name) || undefined
}

export function writeCookie(c: Context<AppEnv>, token: string): void {
  const { name, options } = cookieFor(c)
  setCookie(c, name, token, { ...options, maxAge: LIFETIME_SECONDS.session })
}

export function clearCookie(c: Context<AppEnv>): void {
  const { name, options } = cookieFor(c)
  deleteCookie(c, name, options)
}
