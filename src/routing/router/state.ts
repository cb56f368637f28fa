// Gathers what a router needs to know before it decides: its members, their track records, and its policy.

import { createLoadingCache } from '../../core/cache.ts'
import type { Host, Model } from '../../models/model.ts'
import type { ModelRecord, RouterSpec } from '../../models/spec.ts'
import type { Tariff } from '../../models/tariff.ts'
import { sum } from '../../scoring/statistics.ts'
import { getPolicyWeights } from '../../store/policies.ts'
import { cachedRead } from '../../store/read-cache.ts'
import type { Store } from '../../store/store.ts'
import { getTrackRecords, type TrackRecord } from '../../store/track-records.ts'
import { kindOf, membersOf, requireKind, tariffOf } from '../kinds.ts'
import { loadSummary, missingVersion } from './load-summary.ts'
import { type Policy, readPolicy } from './policy.ts'
import type { Candidate } from './ranking.ts'
import type { PolicySummary } from './summary.ts'

export interface Member {
  model: Model
  /** A trained cascade gets its members' prices by how often it asks each, and any other composite the highest. */
  tariff: Tariff | null
}

export interface TrainedPolicy {
  version: number
  policy: Policy
  summary: PolicySummary
}

export interface RouterState {
  members: Member[]
  preferences: RouterSpec['preferences']
  trackRecords: Map<string, Pick<Candidate, 'recent' | 'results'>>
  trained: TrainedPolicy | undefined
}

const MAX_CACHED_POLICIES = 6

/** Keyed by training job, because a router that is removed and created again reuses version numbers. */
const policies = createLoadingCache<Policy>(MAX_CACHED_POLICIES)

export function asRouter(record: ModelRecord, param: string): ModelRecord<RouterSpec> {
  const remedy = 'Make one with `rostrum models add auto --models ID ID`.'
  return { ...record, spec: requireKind(record.spec, 'router', param, remedy) }
}

function highestTariff(members: readonly Member[]): Tariff | null {
  const rateOf = (tariff: Tariff): number => tariff(0).input + tariff(0).output
  const tariffs = members.map(({ tariff }) => tariff)
  return tariffs.every((tariff) => tariff !== null) ? (tariffs.sort((a, b) => rateOf(b) - rateOf(a))[0] ?? null) : null
}

function weightedTariff(members: readonly Member[], shares: Map<string, number>): Tariff | null {
  const asked = members.filter(({ model }) => shares.has(model.record.spec.id))
  if (asked.some(({ tariff }) => tariff === null)) return null
  return (inputTokens) => {
    const rate = (name: 'input' | 'output'): number =>
      sum(
        asked.map(({ model, tariff }) => (shares.get(model.record.spec.id) ?? 0) * (tariff?.(inputTokens)[name] ?? 0)),
      )
    return { input: rate('input'), output: rate('output') }
  }
}

export function resolveMembers(host: Host, ids: readonly string[]): Promise<Member[]> {
  return Promise.all(
    [...new Set(ids)].map(async (id) => {
      const model = await host.resolve(id)
      const { record } = model
      const members = await resolveMembers(host, membersOf(record.spec))
      const shares = await kindOf(record.spec).recordedShares?.(host.store, record)
      const ofMembers = shares ? weightedTariff(members, shares) : highestTariff(members)
      return { model, tariff: (await tariffOf(record.spec)) ?? ofMembers }
    }),
  )
}

/** A model's results on the suites that another candidate has run too, since only those compare; failing that, on all. */
function comparableResults(own: TrackRecord, all: readonly TrackRecord[]): Candidate['results'] {
  const others = new Set(all.flatMap((record) => (record === own ? [] : record.suites.map(({ suite }) => suite))))
  const common = own.suites.filter(({ suite }) => others.has(suite))
  const counted = common.length > 0 ? common : own.suites
  return { passed: sum(counted.map(({ passed }) => passed)), graded: sum(counted.map(({ graded }) => graded)) }
}

async function loadTrained(store: Store, id: string, version: number): Promise<TrainedPolicy> {
  const summary = await loadSummary(store, id, version)
  const { job } = summary
  const read = async (): Promise<Policy> =>
    readPolicy((await getPolicyWeights(store, id, job)) ?? missingVersion(id, version))
  const policy = await policies(job, read)
  return { version, policy, summary }
}

/** Track records may be a second old, unless they are asked for `fresh`. */
export async function loadRouterState(
  host: Host,
  record: ModelRecord<RouterSpec>,
  { fresh = false } = {},
): Promise<RouterState> {
  const { spec, policyVersion } = record
  const read = (): Promise<TrackRecord[]> => getTrackRecords(host.store, spec.models)
  const [members, records, trained] = await Promise.all([
    resolveMembers(host, spec.models),
    fresh ? read() : cachedRead(`track-records/${spec.models.join(' ')}`, read),
    policyVersion === null ? undefined : loadTrained(host.store, spec.id, policyVersion),
  ])
  const trackRecords: RouterState['trackRecords'] = new Map()
  for (const own of records) {
    const results = trained?.policy.rejected?.includes(own.model) ? undefined : comparableResults(own, records)
    trackRecords.set(own.model, { recent: own.recent, results })
  }
  return { members, preferences: spec.preferences, trackRecords, trained }
}
