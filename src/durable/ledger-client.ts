// The ledger's interface over its objects: one for each account, and the directory.

import type { Payer } from '../core/call.ts'
import { ApiError, messageOf } from '../core/errors.ts'
import { retry } from '../core/retry.ts'
import { type Account, type AccountName, homeOf } from '../ledger/budget.ts'
import type { Ledger } from '../ledger/ledger.ts'
import { readAccounts } from '../ledger/stored-accounts.ts'
import type { Store } from '../store/store.ts'
import { budgetOf, directoryOf, type Env } from './env.ts'

/** Each is a request to an object and a write to D1. The rows of any others arrive within seconds by themselves. */
const MAX_FLUSHED = 1000

/** A new object's account: what D1 shows, as after a restore, and what only an earlier format's one object knew. */
export async function openAccount(env: Env, store: Store, name: AccountName): Promise<Account> {
  const earlier = await directoryOf(env).earlierAccount(name)
  const [stored] = (await readAccounts(store, [name])) as [Account]
  if (!earlier) return stored
  // D1 may have been put back to an earlier time, which must not give a budget its spending back.
  const sums = earlier.spent > stored.spent ? earlier : stored
  const { budget, overrun, fees } = earlier
  return { ...stored, budget, overrun, fees, spent: sums.spent, calls: sums.calls, unknownCalls: sums.unknownCalls }
}

/** Whether an account may be the home of this payer's calls. Any evaluation's or job's may be a key's. */
function mayBeHome(name: AccountName, payer: Payer): boolean {
  if (payer.evaluation !== undefined || payer.job !== undefined) return name === homeOf(payer)
  return payer.key === undefined || name === homeOf(payer) || !name.startsWith('key:')
}

function refuseStaleRead(error: unknown): never {
  const message =
    `The latest calls cannot be written to the database (${messageOf(error)}), so its sums would be too low. ` +
    'They are kept until it takes writes again. `rostrum storage` says whether it is full, and `rostrum keys` what each key has spent.'
  throw new ApiError(503, 'ledger_not_flushed', message)
}

/** A stub breaks for good when its object restarts, so each call gets a new one. */
export function createLedgerClient(env: Env, store: Store): Ledger {
  /** One retry is enough for an object that has just restarted. */
  const flushAccount = (name: AccountName): Promise<void> =>
    retry(async () => budgetOf(env, name).flush(name), { waitsMs: [100] }).catch(refuseStaleRead)
  return {
    account: async (name) => budgetOf(env, name).account(name),
    async accounts(names) {
      const active = new Set(await directoryOf(env).active())
      const stored = await readAccounts(store, names)
      return Promise.all(stored.map((account) => (active.has(account.name) ? this.account(account.name) : account)))
    },
    setBudget: async (name, change) => budgetOf(env, name).setBudget(name, change),
    apply: async (name, operations) => JSON.parse(await budgetOf(env, name).apply(name, JSON.stringify(operations))),
    correct: async (name, id, call) => budgetOf(env, name).correct(name, id, call),
    waitForRoom: async (name, request) => budgetOf(env, name).waitForRoom(name, request),
    async flush(payer = {}) {
      const names = (await directoryOf(env).active()).filter((name) => mayBeHome(name, payer))
      await Promise.all(names.slice(0, MAX_FLUSHED).map(flushAccount))
    },
    flushAccount,
  }
}
