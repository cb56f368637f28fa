// Sessions, sign-in links and sent forms. Each is a random token, of which only a hash is stored.

import { newToken, sha256 } from '../../core/ids.ts'
import { type Caller, findCaller, type KeyServices } from '../../ledger/keys.ts'
import {
  type ConsoleTokenKind,
  type ConsoleTokenRow,
  findConsoleToken,
  insertConsoleToken,
  takeConsoleToken,
} from '../../store/console-tokens.ts'

const WEEK_SECONDS = 7 * 86_400

export const LIFETIME_SECONDS: Record<ConsoleTokenKind, number> = {
  session: WEEK_SECONDS,
  link: 15 * 60,
  form: WEEK_SECONDS,
}

/** The admin key is part of every hash, so changing it ends all sessions and links. */
function hashOf({ adminKey }: KeyServices, purpose: ConsoleTokenKind | 'csrf', token: string): Promise<string> {
  return sha256(JSON.stringify([purpose, adminKey, token]))
}

async function saveToken(
  services: KeyServices,
  kind: ConsoleTokenKind,
  caller: Caller,
  token: string,
): Promise<boolean> {
  const hash = await hashOf(services, kind, token)
  const expiresAt = Date.now() + LIFETIME_SECONDS[kind] * 1000
  return insertConsoleToken(services.store, { hash, kind, key: caller.key?.id ?? null, expiresAt })
}

export async function issueToken(services: KeyServices, kind: 'session' | 'link', caller: Caller): Promise<string> {
  const token = newToken()
  await saveToken(services, kind, caller, token)
  return token
}

/** The key is read each time, so a revocation or a change of scopes holds from the next page on. */
async function holderOf({ store }: KeyServices, row: ConsoleTokenRow | undefined): Promise<Caller | undefined> {
  return row && findCaller(store, row.key ?? undefined)
}

export async function findSession(services: KeyServices, token: string): Promise<Caller | undefined> {
  const hash = await hashOf(services, 'session', token)
  return holderOf(services, await findConsoleToken(services.store, 'session', hash))
}

/** Ends a session or uses up a link, and returns whose it was. */
export async function takeToken(
  services: KeyServices,
  kind: 'session' | 'link',
  token: string,
): Promise<Caller | undefined> {
  const hash = await hashOf(services, kind, token)
  return holderOf(services, await takeConsoleToken(services.store, kind, hash))
}

/** Records that the form with this nonce was sent. Returns false if it had been sent before. */
export function claimNonce(services: KeyServices, caller: Caller, nonce: string): Promise<boolean> {
  return saveToken(services, 'form', caller, nonce)
}

/** What a form must send to show that it came from a page that was served with this cookie. */
export function csrfTokenOf(services: KeyServices, cookie: string): Promise<string> {
  return hashOf(services, 'csrf', cookie)
}
