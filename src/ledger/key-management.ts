import { ApiError, oneOf, quote } from '../core/errors.ts'
import { newId, newToken, sha256 } from '../core/ids.ts'
import { type Nano, toNano } from '../core/money.ts'
import { retry } from '../core/retry.ts'
import { ADMIN_KEY_ID, type CallFilter } from '../store/calls.ts'
import { findKey, findKeyLabels, insertKey, type KeyRow, updateKey } from '../store/keys.ts'
import type { Store } from '../store/store.ts'
import { REVOKED } from './budget.ts'
import { recordDaysOf } from './keys.ts'
import type { Ledger } from './ledger.ts'

// Creates, changes and revokes keys, keeping the ledger's budgets in step with their rows.

type KeyFields = Pick<KeyRow, 'name' | 'scopes'> &
  Partial<Pick<KeyRow, 'models' | 'budgetPeriod' | 'requestsPerMinute' | 'record' | 'recordDays'>> & {
    budgetUsd?: number | null
    maxEpisodeCostUsd?: number | null
  }

export interface KeyManagementServices {
  store: Store
  ledger: Ledger
  /** A connector shows its key only when it connects, so it must be disconnected when that key loses `admin`. */
  devices: { disconnectKey(key: string): Promise<void> }
  recordings(key: string): { keepFor(days: number): Promise<void> }
}

const nanoOrNull = (usd: number | null): Nano | null => (usd === null ? null : toNano(usd))

export async function requireKeyRow(store: Store, id: string): Promise<KeyRow> {
  const key = await findKey(store, 'id', id)
  if (!key) throw new ApiError(404, 'key_not_found', 'No key has that id. GET /v1/keys lists their ids.', 'id')
  return key
}

/** Call it after the key's row is revoked, so that a concurrent change of budget cannot come last. */
function closeAccount(ledger: Ledger, id: string): Promise<void> {
  return retry(async () => ledger.setBudget(`key:${id}`, { budget: REVOKED }))
}

/** Only the key's hash is stored. Its account takes its budget from the row, when it is first used. */
export async function createKey(
  { store }: KeyManagementServices,
  fields: KeyFields,
): Promise<{ row: KeyRow; key: string }> {
  const { name, scopes, models = null, budgetUsd = null, budgetPeriod = null, requestsPerMinute = null } = fields
  const id = newId('key')
  const key = newToken('rk_')
  const { maxEpisodeCostUsd = null, record = false, recordDays = null } = fields
  const limits = { models, requestsPerMinute, budget: nanoOrNull(budgetUsd), budgetPeriod }
  const episodes = { maxEpisodeCost: nanoOrNull(maxEpisodeCostUsd), record, recordDays }
  const row = {
    id,
    name,
    scopes,
    ...limits,
    ...episodes,
    hash: await sha256(key),
    createdAt: Date.now(),
    revokedAt: null,
  }
  await insertKey(store, row)
  return { row, key }
}

export async function changeKey(
  { store, ledger, devices, recordings }: KeyManagementServices,
  id: string,
  { budgetUsd, maxEpisodeCostUsd, ...fields }: Partial<KeyFields>,
): Promise<void> {
  const before = await requireKeyRow(store, id)
  const budget = budgetUsd !== undefined && { budget: nanoOrNull(budgetUsd) }
  const limit = maxEpisodeCostUsd !== undefined && { maxEpisodeCost: nanoOrNull(maxEpisodeCostUsd) }
  const period = fields.budgetPeriod !== undefined && { period: fields.budgetPeriod }
  // The ledger must know a budget before the key's row shows it.
  if (budget || period) await ledger.setBudget(`key:${id}`, { ...budget, ...period })
  await updateKey(store, id, { ...fields, ...budget, ...limit })
  if ('record' in fields || 'recordDays' in fields) await recordings(id).keepFor(recordDaysOf({ ...before, ...fields }))
  if (!(await findKey(store, 'id', id))) await closeAccount(ledger, id)
  if (fields.scopes && !fields.scopes.includes('admin')) await devices.disconnectKey(id)
}

export async function revokeKey({ store, ledger, devices }: KeyManagementServices, id: string): Promise<void> {
  const { scopes } = await requireKeyRow(store, id)
  await updateKey(store, id, { revokedAt: Date.now() })
  await closeAccount(ledger, id)
  if (scopes.includes('admin')) await devices.disconnectKey(id)
}

/** The filter with a key's id in place of its name. A name that is unknown or shared must not pass for no spending. */
export async function withKeyId(store: Store, filter: CallFilter): Promise<CallFilter> {
  const { key } = filter
  if (key === undefined) return filter
  const found = await findKeyLabels(store, key)
  if (found.some(({ id }) => id === key)) return filter
  const matches = found.map(({ id, revokedAt }) => (revokedAt === null ? id : `${id} (revoked)`))
  if (key === ADMIN_KEY_ID) matches.push("or sum by key for the server's own")
  if (matches.length > 1) {
    const message = `${matches.length} keys are named ${quote(key)}. Give an id: ${oneOf(matches)}.`
    throw new ApiError(422, 'ambiguous_key', message, 'key')
  }
  if (matches.length === 1) return { ...filter, key: found[0]?.id ?? key }
  const message = `No key has the id or name ${quote(key)}. \`rostrum usage --by key\` lists those that have made calls.`
  throw new ApiError(404, 'key_not_found', message, 'key')
}
