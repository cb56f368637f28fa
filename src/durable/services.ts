import { waitUntil } from 'cloudflare:workers'
import { messageOf } from '../core/errors.ts'
import { newId } from '../core/ids.ts'
import { log } from '../core/log.ts'
import type { EvaluationServices } from '../evaluations/services.ts'
import type { JobPayer } from '../jobs/job.ts'
import { isPermitted } from '../ledger/permit.ts'
import { usePriceRefresher } from '../models/list-prices.ts'
import { createPriceRefresher } from '../models/price-refresh.ts'
import { parsePriceSource } from '../models/price-source.ts'
import { kindOf } from '../routing/kinds.ts'
import { specOf } from '../routing/registry.ts'
import type { SteppingServices } from '../stepping/client.ts'
import { listModelRows } from '../store/models.ts'
import { openStore, type Store } from '../store/store.ts'
import { disconnect, disconnectKey, relay } from './device.ts'
import { documentsOf, type Env, stepperOf } from './env.ts'
import { admit } from './gate.ts'
import type { JobInput, JobKind } from './job.ts'
import { createLedgerClient } from './ledger-client.ts'
import { recordingsOf } from './recording-client.ts'
import { historyOf, type ResponseHistory } from './response-history.ts'

export interface WorkerServices extends SteppingServices, EvaluationServices {
  startJob<Kind extends JobKind>(kind: Kind, input: JobInput<Kind>, payer: JobPayer): Promise<string>
  /** The responses that are kept for a stored key, or for the server's own. */
  history(key: string | undefined): ResponseHistory
}

/** A local server refuses to start on a bad setting. A deployed one is running by then, and goes on without fetching. */
function keepPricesCurrent(env: Env, store: Store): void {
  try {
    const source = parsePriceSource(env.ROSTRUM_PRICES_URL)
    if (source !== 'off')
      usePriceRefresher(
        createPriceRefresher({
          store,
          source,
          waitUntil,
          download: async (url) => env.PRICES.getByName('prices').download(url),
        }),
      )
  } catch (error) {
    log('error', 'bad_setting', { error: messageOf(error) })
  }
}

/** D1's limit on Cloudflare's paid plan. */
const DEPLOYED_LIMIT_MB = 10_000

function databaseLimitOf({ ROSTRUM_DATABASE_LIMIT_MB, ROSTRUM_CONTROL_TOKEN }: Env): number | undefined {
  const megabytes = Number(ROSTRUM_DATABASE_LIMIT_MB) || (ROSTRUM_CONTROL_TOKEN ? undefined : DEPLOYED_LIMIT_MB)
  return megabytes && Math.round(megabytes * 1e6)
}

function createServices(env: Env): WorkerServices {
  const store = openStore(env.DB, env.ROSTRUM_SECRET, databaseLimitOf(env))
  keepPricesCurrent(env, store)
  const ledger = createLedgerClient(env, store)
  return {
    store,
    variable: (name) => env[name as `${string}_API_KEY`] || undefined,
    adminKey: env.ROSTRUM_API_KEY,
    countRequest: async (key, requestsPerMinute) => env.GATES.getByName(`key:${key}`).pass(requestsPerMinute),
    mayRun: (id) => !env.ROSTRUM_CONTROL_TOKEN || isPermitted(id),
    admit: (id, maxConcurrency, signal) => admit(env, id, maxConcurrency, signal),
    ledger,
    devices: {
      relay: (id, request, signal) => relay(env, id, request, signal),
      isOnline: (id) => env.DEVICES.getByName(id).online(),
      disconnect: (id) => disconnect(env, id),
      async disconnectKey(key) {
        const devices = (await listModelRows(store)).filter((row) => kindOf(specOf(row)).connects)
        await Promise.all(devices.map(({ id }) => disconnectKey(env, id, key)))
      },
    },
    history: (key) => historyOf(env, key),
    recordings: (key) => recordingsOf(env, key),
    documents: () => documentsOf(env),
    coordinator: (id) => env.EVALUATIONS.getByName(id),
    runner: (evaluation, index) => env.RUNNERS.getByName(`${evaluation}/${index}`),
    stepper: (id) => stepperOf(env, id),
    async startJob(kind, input, { key, budget }) {
      const id = newId('job')
      if (budget !== undefined) await ledger.setBudget(`job:${id}`, { budget })
      await env.JOBS.getByName(id).start({ id, kind, key }, JSON.stringify(input))
      return id
    },
    episodesPerRunner: Math.max(1, Number(env.ROSTRUM_EPISODES_PER_RUNNER) || 1),
  }
}

const servicesByEnv = new WeakMap<Env, WorkerServices>()

/** The Worker's bindings, behind the interfaces that application logic takes. */
export function servicesOf(env: Env): WorkerServices {
  const services = servicesByEnv.get(env) ?? createServices(env)
  servicesByEnv.set(env, services)
  return services
}
