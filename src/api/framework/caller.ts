import { type Env, storeOf } from '../../durable/env.ts'
import { ApiError, oneOf, quote } from '../../errors.ts'
import { sha256 } from '../../ids.ts'
import { findKeyByHash, type KeyRow } from '../../store/keys.ts'
import { recent } from '../../store/recent.ts'

export const SCOPES = ['chat', 'evaluate', 'read', 'admin'] as const
export type Scope = (typeof SCOPES)[number]

/** Who sent a request. The server's own admin key has no `key` row, and so no limits. */
export interface Caller {
  scopes: Scope[]
  key?: KeyRow
}

export const NOBODY: Caller = { scopes: [] }

export function bearerOf(request: Request): string | undefined {
  return request.headers.get('authorization')?.match(/^Bearer +(\S.*)$/i)?.[1]
}

function unauthorised(message: string): ApiError {
  return new ApiError(401, 'invalid_api_key', message, null, { 'www-authenticate': 'Bearer' })
}

const encoder = new TextEncoder()

function sameText(first: string, second: string): boolean {
  const given = encoder.encode(first)
  const known = encoder.encode(second)
  const sameLength = given.length === known.length
  // The comparison runs either way, so that the time taken does not tell the key's length.
  return crypto.subtle.timingSafeEqual(sameLength ? given : known, known) && sameLength
}

async function holderOf(env: Env, token: string, adminKey: string): Promise<Caller | undefined> {
  if (sameText(token, adminKey)) return { scopes: ['admin'] }
  const key = await findKeyByHash(storeOf(env), await sha256(token))
  return key && { scopes: key.scopes, key }
}

async function identify(env: Env, request: Request): Promise<Caller> {
  const adminKey = env.ROSTRUM_API_KEY
  if (!adminKey) throw unauthorised('The server has no admin key, so it refuses all. Set ROSTRUM_API_KEY.')
  const token = bearerOf(request)
  if (!token) throw unauthorised('The request has no key. Send the header "Authorization: Bearer KEY".')
  const caller = await recent(`key/${token}`, () => holderOf(env, token, adminKey))
  if (!caller) throw unauthorised('The key is unknown or has been revoked. Ask an admin for one: `rostrum keys add`.')
  return caller
}

async function holdRateLimit(env: Env, { id, name, requestsPerMinute }: KeyRow): Promise<void> {
  if (requestsPerMinute === null) return
  const wait = await env.GATES.getByName(`key:${id}`).pass(requestsPerMinute)
  if (wait === 0) return
  const message = `The key ${quote(name)} allows ${requestsPerMinute} requests a minute. Try again in ${wait} s.`
  throw new ApiError(429, 'rate_limit_exceeded', message, null, { 'retry-after': String(wait) })
}

/** The caller, if its key has one of these scopes and is within its rate limit. `admin` includes every scope. */
export async function authorise(env: Env, request: Request, scopes: readonly Scope[]): Promise<Caller> {
  const caller = await identify(env, request)
  if (!caller.scopes.some((scope) => scope === 'admin' || scopes.includes(scope))) {
    const message = `This needs a key with the scope ${scopes.join(' or ')}, and yours has ${caller.scopes.join(', ')}.`
    throw new ApiError(403, 'insufficient_scope', message)
  }
  if (caller.key) await holdRateLimit(env, caller.key)
  return caller
}

export function mayName({ key }: Caller, model: string): boolean {
  return key?.models?.includes(model) ?? true
}

/** Refuses a request that names a model which the caller's key does not list. */
export function requireModels(caller: Caller, models: readonly string[], param = 'model'): void {
  const forbidden = models.find((model) => !mayName(caller, model))
  if (forbidden === undefined) return
  const message = `This key may not use ${quote(forbidden)}. It may use: ${oneOf(caller.key?.models ?? []) || 'none'}.`
  throw new ApiError(403, 'model_not_allowed', message, param)
}
