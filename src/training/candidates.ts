// The models that a training may choose among, and those that it needs in order to replay the cascades among them.

import type { Constraints } from '../core/preferences.ts'
import type { Host } from '../models/model.ts'
import { chainOf } from '../routing/cascade/chain.ts'
import { exclusionsOf } from '../routing/constraints.ts'
import type { Candidate } from '../routing/router/ranking.ts'
import { resolveMembers } from '../routing/router/state.ts'
import type { Replay } from './types.ts'

/** Those of these models that may ever be called, at their present prices. */
export async function candidatesOf(host: Host, models: string[], constraints?: Constraints): Promise<Candidate[]> {
  const members = await resolveMembers(host, models)
  const exclusions = await exclusionsOf(host, models, { constraints: { localOnly: constraints?.localOnly } })
  return members
    .map(({ model, tariff }) => ({ id: model.record.spec.id, price: tariff?.(0) ?? null }))
    .filter((candidate) => !exclusions.some(({ id }) => id === candidate.id))
}

/** Finds the cascades that the source has no outcomes of, but has those of their whole chain. */
export async function findReplay(host: Host, candidates: Candidate[], recorded: string[]): Promise<Replay | undefined> {
  const chains: Replay['chains'] = []
  for (const { id } of candidates.filter((candidate) => !recorded.includes(candidate.id))) {
    const { spec, ...record } = (await host.resolve(id)).record
    if (!('accept' in spec) || spec.accept !== 'agree') continue
    const chain = await chainOf(host.store, { ...record, spec })
    // Of a chain of two, only the last is asked.
    const models = chain.length === 2 ? chain.slice(1) : chain
    if (models.every((model) => recorded.includes(model))) chains.push({ id, models })
  }
  if (chains.length === 0) return undefined
  const others = chains.flatMap(({ models }) => models).filter((model) => !candidates.some(({ id }) => id === model))
  return { chains, models: others.length > 0 ? await candidatesOf(host, others) : [] }
}
