// Who a key belongs to, and what it may do.

import { ApiError, oneOf, quote } from '../core/errors.ts'
import { sha256 } from '../core/ids.ts'
import { DEFAULT_RECORD_DAYS } from '../core/live-episode.ts'
import { findKey, type KeyRow } from '../store/keys.ts'
import { cachedRead } from '../store/read-cache.ts'
import type { Store } from '../store/store.ts'

export const SCOPES = ['chat', 'evaluate', 'read', 'admin'] as const
export type Scope = (typeof SCOPES)[number]

/** Who sent a request. The server's own admin key has no `key` row, and so no limits. */
export interface Caller {
  scopes: Scope[]
  key?: KeyRow
}

export const NOBODY: Caller = { scopes: [] }
const ADMIN: Caller = { scopes: ['admin'] }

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

export interface KeyServices {
  store: Store
  adminKey: string | undefined
  /** Counts a request and returns 0, or returns the seconds until the key's rate limit has room for it. */
  countRequest(key: string, requestsPerMinute: number): Promise<number>
}

const callerOf = (key: KeyRow | undefined): Caller | undefined => key && { scopes: key.scopes, key }

/** Whether the caller has one of these scopes. `admin` has every scope. */
export function hasScope(caller: Caller, scopes: readonly Scope[]): boolean {
  return caller.scopes.some((scope) => scope === 'admin' || scopes.includes(scope))
}

export function requireScope(caller: Caller, scopes: readonly Scope[]): void {
  if (hasScope(caller, scopes)) return
  const message = `This needs a key with the scope ${scopes.join(' or ')}, and yours has ${caller.scopes.join(', ')}.`
  throw new ApiError(403, 'insufficient_scope', message)
}

/** The one check of a key: it exists, has one of these scopes, and is within its rate limit. */
async function requireAccess(
  services: KeyServices,
  caller: Caller | undefined,
  scopes: readonly Scope[],
): Promise<Caller> {
  if (!caller) throw unauthorised('The key is unknown or has been revoked. Ask an admin for one: `rostrum keys add`.')
  requireScope(caller, scopes)
  const { key } = caller
  const wait = key?.requestsPerMinute ? await services.countRequest(key.id, key.requestsPerMinute) : 0
  if (wait === 0) return caller
  const message = `The key ${quote(key?.name)} allows ${key?.requestsPerMinute} requests a minute. Try again in ${wait} s.`
  throw new ApiError(429, 'rate_limit_exceeded', message, null, { 'retry-after': String(wait) })
}

/** Authorises a request by its bearer token. */
export async function authorise(
  services: KeyServices,
  token: string | undefined,
  scopes: readonly Scope[],
): Promise<Caller> {
  const { store, adminKey } = services
  if (!adminKey) throw unauthorised('The server has no admin key, so it refuses all. Set ROSTRUM_API_KEY.')
  if (!token) throw unauthorised('The request has no key. Send the header "Authorization: Bearer KEY".')
  const caller = await cachedRead(`key/${token}`, async () =>
    sameText(token, adminKey) ? ADMIN : callerOf(await findKey(store, 'hash', await sha256(token))),
  )
  return requireAccess(services, caller, scopes)
}

/** The holder of the key with this id, unless it is revoked. The server's admin key has no id. */
export async function findCaller(store: Store, id: string | undefined): Promise<Caller | undefined> {
  return id === undefined ? ADMIN : callerOf(await findKey(store, 'id', id))
}

/** Authorises a key again by its id, for a socket or a console session that outlasts its request. */
export async function requireKey(
  services: KeyServices,
  id: string | undefined,
  scopes: readonly Scope[],
): Promise<Caller> {
  return requireAccess(services, await findCaller(services.store, id), scopes)
}

export function hasBudget({ key }: Caller): boolean {
  return key !== undefined && key.budget !== null
}

/** How long a key's prompts and replies are kept. With 0, none is. */
export function recordDaysOf(key: Pick<KeyRow, 'record' | 'recordDays'> | undefined): number {
  return key?.record ? (key.recordDays ?? DEFAULT_RECORD_DAYS) : 0
}

export function mayUseModel({ key }: Caller, model: string): boolean {
  return key?.models?.includes(model) ?? true
}

/** Refuses a request that names a model which the caller's key does not list. */
export function requireModels(caller: Caller, models: readonly string[], param = 'model'): void {
  const forbidden = models.find((model) => !mayUseModel(caller, model))
  if (forbidden === undefined) return
  const message = `This key may not use ${quote(forbidden)}. It may use: ${oneOf(caller.key?.models ?? []) || 'none'}.`
  throw new ApiError(403, 'model_not_allowed', message, param)
}
