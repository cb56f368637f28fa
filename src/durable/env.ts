import { hashSeed } from '../core/random.ts'
import type { AccountName } from '../ledger/budget.ts'
import type { Budget } from './budget.ts'
import type { Device } from './device.ts'
import type { Documents } from './documents.ts'
import type { Evaluation } from './evaluation.ts'
import type { Gate } from './gate.ts'
import type { Job } from './job.ts'
import type { Ledger } from './ledger.ts'
import type { PriceDownload } from './price-download.ts'
import type { RecordingStore } from './recording-store.ts'
import type { ResponseStore } from './response-store.ts'
import type { Runner } from './runner.ts'
import type { Stepper } from './stepper.ts'

/** The bindings of wrangler.toml, and the Worker's secrets. */
export interface Env {
  DB: D1Database
  EVALUATIONS: DurableObjectNamespace<Evaluation>
  RUNNERS: DurableObjectNamespace<Runner>
  STEPPERS: DurableObjectNamespace<Stepper>
  LEDGER: DurableObjectNamespace<Ledger>
  BUDGETS: DurableObjectNamespace<Budget>
  GATES: DurableObjectNamespace<Gate>
  DEVICES: DurableObjectNamespace<Device>
  JOBS: DurableObjectNamespace<Job>
  DOCUMENTS: DurableObjectNamespace<Documents>
  PRICES: DurableObjectNamespace<PriceDownload>
  RESPONSES: DurableObjectNamespace<ResponseStore>
  RECORDINGS: DurableObjectNamespace<RecordingStore>
  ROSTRUM_API_KEY?: string
  ROSTRUM_SECRET?: string
  /** The origin of links, where it differs from the one that requests arrive at. */
  ROSTRUM_PUBLIC_URL?: string
  /** How long a response can be referred to after its last use. Default: 3,600. With 0, none is kept. */
  ROSTRUM_KEEP_RESPONSES_SECONDS?: string
  /** Another source of list prices, or `off`. */
  ROSTRUM_PRICES_URL?: string
  /** The browser origins that may call the proxy. */
  ROSTRUM_ALLOWED_ORIGINS?: string
  /** The database's limit, for its warning. Default: D1's 10,000 when deployed, and none locally. */
  ROSTRUM_DATABASE_LIMIT_MB?: string
  /** How many episodes may share a runner. Default: 1. */
  ROSTRUM_EPISODES_PER_RUNNER?: string
  /** Set on a local server, whose process says with it what may run: see src/ledger/permit.ts. */
  ROSTRUM_CONTROL_TOKEN?: string
  /** On a local server, answers whether a new file fits on the disk. */
  DISK_PROBE?: Fetcher
  /** Providers' keys, under their usual names. */
  [variable: `${string}_API_KEY`]: string | undefined
}

export function documentsOf(env: Env): DurableObjectStub<Documents> {
  return env.DOCUMENTS.getByName('documents')
}

/** Changing this strands the episodes that are open. */
const STEPPERS = 16

export function stepperOf(env: Env, id: string): DurableObjectStub<Stepper> {
  return env.STEPPERS.getByName(`stepper-${hashSeed(id) % STEPPERS}`)
}

export const budgetOf = (env: Env, name: AccountName): DurableObjectStub<Budget> => env.BUDGETS.getByName(name)

export const directoryOf = (env: Env): DurableObjectStub<Ledger> => env.LEDGER.getByName('ledger')
