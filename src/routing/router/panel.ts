// Gathers what a router needs to know before it decides: its members, their track records, and its policy.
import type { Tariff } from '../../models/list-prices.ts'
import type { Host, Model } from '../../models/model.ts'
import { tariffOf } from '../../models/prices.ts'
import { type ModelRecord, membersOf, type RouterSpec } from '../../models/spec.ts'
import { getPolicyRow, getPolicyWeights } from '../../store/policies.ts'
import type { Store } from '../../store/store.ts'
import { getTrackRecords, type TrackRecord } from '../../store/track-records.ts'
import type { Candidate } from './options.ts'
import type { Policy } from './policy.ts'
import { readPolicy } from './policy-blob.ts'
import type { HeldOut, PolicySummary } from './summary.ts'

export interface Member {
  model: Model
  /** A router or an orchestrator is reckoned at the price of its dearest member. */
  tariff: Tariff | null
  members: Member[]
}

export interface Trained {
  version: number
  policy: Policy
  heldOut: HeldOut | null
}

export interface Panel {
  members: Member[]
  evidence: Map<string, Pick<Candidate, 'recent' | 'results'>>
  trained: Trained | undefined
}

/** Under load, one reading of the database serves all requests for this long. */
const FRESH_MS = 1000
const MOST_ROUTERS_KEPT = 8

interface Kept extends Omit<Panel, 'members'> {
  readAt: number
  job: string | undefined
}

const kept = new Map<string, Kept>()

function dearest(members: readonly Member[]): Tariff | null {
  const rateOf = (tariff: Tariff): number => tariff(0).input + tariff(0).output
  const tariffs = members.map(({ tariff }) => tariff)
  return tariffs.every((tariff) => tariff !== null) ? (tariffs.sort((a, b) => rateOf(b) - rateOf(a))[0] ?? null) : null
}

export function resolveMembers(host: Host, ids: readonly string[]): Promise<Member[]> {
  return Promise.all(
    [...new Set(ids)].map(async (id) => {
      const model = await host.resolve(id)
      const members = await resolveMembers(host, membersOf(model.record.spec))
      return { model, members, tariff: (await tariffOf(model.record.spec)) ?? dearest(members) }
    }),
  )
}

/** A model's results on the suites that another candidate has run too, since only those compare; failing that, on all. */
function resultsOf(own: TrackRecord, all: readonly TrackRecord[]): Candidate['results'] {
  const others = new Set(all.flatMap((record) => (record === own ? [] : record.suites.map(({ suite }) => suite))))
  const common = own.suites.filter(({ suite }) => others.has(suite))
  const add = (a: NonNullable<Candidate['results']>, b: typeof a): typeof a => ({
    passed: a.passed + b.passed,
    graded: a.graded + b.graded,
  })
  return (common.length > 0 ? common : own.suites).reduce(add, { passed: 0, graded: 0 })
}

async function read(store: Store, { spec, policyVersion }: ModelRecord<RouterSpec>, before?: Kept): Promise<Kept> {
  const records = await getTrackRecords(store, spec.models)
  const evidence = new Map(records.map((own) => [own.model, { recent: own.recent, results: resultsOf(own, records) }]))
  const readAt = Date.now()
  if (policyVersion === null) return { readAt, evidence, job: undefined, trained: undefined }

  const lost = (): never => {
    throw new Error(`Version ${policyVersion} of the policy of "${spec.id}" is gone.`)
  }
  const { job, heldOut } = ((await getPolicyRow<PolicySummary>(store, spec.id, policyVersion)) ?? lost()).summary
  // A router that was removed and made again counts its versions afresh, so only the job tells two policies apart.
  if (before?.job === job) return { ...before, readAt, evidence }
  const policy = readPolicy((await getPolicyWeights(store, spec.id, job)) ?? lost())
  return { readAt, evidence, job, trained: { version: policyVersion, policy, heldOut } }
}

export async function loadPanel(host: Host, record: ModelRecord<RouterSpec>, freshMs = FRESH_MS): Promise<Panel> {
  const { spec, policyVersion } = record
  const key = JSON.stringify([spec.id, policyVersion, spec.models])
  let known = kept.get(key)
  if (!known || Date.now() - known.readAt >= freshMs) {
    known = await read(host.store, record, known)
    kept.delete(key)
    kept.set(key, known)
    for (const stale of [...kept.keys()].slice(0, -MOST_ROUTERS_KEPT)) kept.delete(stale)
  }
  return { members: await resolveMembers(host, spec.models), evidence: known.evidence, trained: known.trained }
}
