// The cascades that a chosen router has as members. Each is a model of its own, named after the router and its chain.

import { ApiError, quote } from '../../core/errors.ts'
import { hashText } from '../../core/hash.ts'
import type { CascadeSpec } from '../../models/spec.ts'
import { canonical } from '../../routing/pins.ts'
import { registerModel } from '../../routing/registration.ts'
import type { Services } from '../../routing/services.ts'
import type { Chain } from '../../scoring/savings/outcomes.ts'
import { getModelRow } from '../../store/models.ts'
import type { ReplayedCascade, SharedRows } from '../recorded/shared-rows.ts'
import type { TrainingRef } from '../types.ts'

export interface MemberCascade extends ReplayedCascade {
  spec: CascadeSpec
}

/** It leaves room for the rest within the limit on an id. */
const prefixOf = (router: string): string => `${router.slice(0, 180).toWellFormed()}-cascade-`

export const isMemberCascade = (router: string, id: string): boolean => id.startsWith(prefixOf(router))

export function memberCascadeOf({ router }: TrainingRef, { table }: SharedRows, chain: Chain): MemberCascade {
  const members = chain.members.flatMap((member) => table.candidates[member] ?? [])
  const models = members.map(({ id }) => id)
  const id = prefixOf(router) + hashText(models.join(' ')).toString(36)
  // The router goes by the recorded cost, and scales it by any later change of this price, which is the one that it reads.
  const prices = members.flatMap(({ price }) => price ?? []).sort((a, b) => b.input + b.output - a.input - a.output)
  const price = prices.length === members.length ? (prices[0] ?? null) : null
  return { chain, candidate: { id, price }, spec: { kind: 'cascade', id, models, accept: 'agree' } }
}

/** An earlier training, or this step before a crash, may have registered it already. */
export async function registerMemberCascade(services: Services, { spec }: MemberCascade): Promise<void> {
  const row = await getModelRow(services.store, spec.id)
  if (!row) return void (await registerModel(services, spec))
  if (canonical(row.spec) === canonical(spec) && row.policyVersion === null) return
  const message = `The router needs a cascade ${quote(spec.id)}, and a model of that name has other settings. Remove it, or give the router another name.`
  throw new ApiError(409, 'model_exists', message)
}
