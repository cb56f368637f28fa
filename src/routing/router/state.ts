// Gathers what a router needs to know before it decides: its members, their track records, and its policy.

import { createLoadingCache } from '../../core/cache.ts'
import type { Tariff } from '../../models/list-prices.ts'
import type { Host, Model } from '../../models/model.ts'
import type { ModelRecord, RouterSpec } from '../../models/spec.ts'
import { sum } from '../../scoring/statistics.ts'
import { getPolicyRow, getPolicyWeights } from '../../store/policies.ts'
import { cachedRead } from '../../store/read-cache.ts'
import type { Store } from '../../store/store.ts'
import { getTrackRecords, type TrackRecord } from '../../store/track-records.ts'
import { membersOf, tariffOf } from '../kinds.ts'
import type { Candidate } from './options.ts'
import type { Policy } from './policy.ts'
import { readPolicy } from './policy-blob.ts'
import type { PolicySummary } from './summary.ts'

export interface Member {
  model: Model
  /** A router or an orchestrator is reckoned at the price of its dearest member. */
  tariff: Tariff | null
}

export interface TrainedPolicy {
  version: number
  policy: Policy
  summary: PolicySummary
}

export interface RouterState {
  members: Member[]
  evidence: Map<string, Pick<Candidate, 'recent' | 'results'>>
  trained: TrainedPolicy | undefined
}

const MAX_POLICIES_KEPT = 6

/** By the job that made them, since a router that is removed and made again counts its versions afresh. */
const policies = createLoadingCache<Policy>(MAX_POLICIES_KEPT)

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
      return { model, tariff: (await tariffOf(model.record.spec)) ?? dearest(members) }
    }),
  )
}

/** A model's results on the suites that another candidate has run too, since only those compare; failing that, on all. */
function resultsOf(own: TrackRecord, all: readonly TrackRecord[]): Candidate['results'] {
  const others = new Set(all.flatMap((record) => (record === own ? [] : record.suites.map(({ suite }) => suite))))
  const common = own.suites.filter(({ suite }) => others.has(suite))
  const counted = common.length > 0 ? common : own.suites
  return { passed: sum(counted.map(({ passed }) => passed)), graded: sum(counted.map(({ graded }) => graded)) }
}

async function readEvidence(store: Store, ids: readonly string[]): Promise<RouterState['evidence']> {
  const records = await getTrackRecords(store, ids)
  return new Map(records.map((own) => [own.model, { recent: own.recent, results: resultsOf(own, records) }]))
}

async function loadTrained(store: Store, id: string, version: number): Promise<TrainedPolicy> {
  const lost = (): never => {
    throw new Error(`Version ${version} of the policy of "${id}" is gone.`)
  }
  const row = await cachedRead(`policy/${version}/${id}`, () => getPolicyRow<PolicySummary>(store, id, version))
  const summary = row?.summary ?? lost()
  const { job } = summary
  const policy = await policies(job, async () => readPolicy((await getPolicyWeights(store, id, job)) ?? lost()))
  return { version, policy, summary }
}

/** Track records may be a second old, unless they are asked for `fresh`. */
export async function loadRouterState(
  host: Host,
  record: ModelRecord<RouterSpec>,
  { fresh = false } = {},
): Promise<RouterState> {
  const { spec, policyVersion } = record
  const read = (): Promise<RouterState['evidence']> => readEvidence(host.store, spec.models)
  const [members, evidence, trained] = await Promise.all([
    resolveMembers(host, spec.models),
    fresh ? read() : cachedRead(`evidence/${spec.models.join(' ')}`, read),
    policyVersion === null ? undefined : loadTrained(host.store, spec.id, policyVersion),
  ])
  return { members, evidence, trained }
}
