// Whether a model can answer under some constraints. Planning, routers and orchestrators all use this one walk.

import { ConstraintError, quote } from '../core/errors.ts'
import { formatUsd, type Nano, toUsd } from '../core/money.ts'
import { type Constraints, combineConstraints } from '../core/preferences.ts'
import { fieldThatChoosesModel } from '../models/extras.ts'
import { type ChatRequest, DEFAULT_OUTPUT_CAP, type Host } from '../models/model.ts'
import { outputCapOf } from '../models/params.ts'
import { ceilingOf } from '../models/prices.ts'
import { baseUrlOf, constraintsOf, hasServer, type ModelSpec, paramsOf, upstreamNameOf } from '../models/spec.ts'
import { measurePrompt } from '../models/tokens.ts'
import { kindOf, membersOf, tariffOf } from './kinds.ts'

/** Why a model cannot answer. */
export interface Exclusion {
  id: string
  constraint: keyof Constraints
  /** The error code with which an evaluation of this model is refused. */
  code: 'constraints_unmet' | 'unpriced_model' | 'unbounded_cost'
  /** Continues a sentence that starts with the model's id. */
  why: string
}

export interface Limits {
  constraints: Constraints
  /** With a request, `maxCostUsd` must also have room for its worst case. `room` is what is left under a limit. */
  call?: { request: ChatRequest; room(maxCostUsd: number): Nano }
}

/** The leaves that could take a model's first call, or the reason that there are none. */
export interface Eligibility {
  leaves: ModelSpec[]
  exclusion?: Exclusion
}

type FindSpec = (id: string) => Promise<ModelSpec>

export function specsOn(host: Host): FindSpec {
  return async (id) => (await host.resolve(id)).record.spec
}

/** What one call of a model would reserve under a budget, or null if the model has no price. */
export async function worstCaseOf(spec: ModelSpec, request: ChatRequest): Promise<Nano | null> {
  const tariff = await tariffOf(spec)
  if (!tariff) return null
  const params = paramsOf(spec)
  const whole = { ...params, ...request }
  const cap = outputCapOf(request) ?? outputCapOf(params) ?? DEFAULT_OUTPUT_CAP
  return ceilingOf(tariff, whole, measurePrompt(whole, upstreamNameOf(spec)).most, cap)
}

/** The param that lets a model's provider answer with another model, at any price. */
export function unboundedParamOf(spec: ModelSpec): string | undefined {
  return hasServer(spec) && baseUrlOf(spec) && !spec.local ? fieldThatChoosesModel(paramsOf(spec)) : undefined
}

async function excludeLeaf(spec: ModelSpec, { constraints, call }: Limits): Promise<Exclusion | undefined> {
  const { id } = spec
  const { localOnly, maxCostUsd } = constraints
  if (localOnly && hasServer(spec) && !spec.local) {
    return { id, constraint: 'localOnly', code: 'constraints_unmet', why: 'is not marked local' }
  }
  if (maxCostUsd === undefined) return undefined

  const constraint = 'maxCostUsd'
  if (!(await tariffOf(spec))) return { id, constraint, code: 'unpriced_model', why: 'has no price' }
  const param = unboundedParamOf(spec)
  if (param) {
    return { id, constraint, code: 'unbounded_cost', why: `has the param ${quote(param)}, whose cost has no bound` }
  }
  if (!call) return undefined

  const worstCase = (await worstCaseOf(spec, call.request)) ?? 0
  const left = Math.max(0, call.room(maxCostUsd))
  if (worstCase <= left) return undefined
  const why = `could cost ${formatUsd(toUsd(worstCase))} of the ${formatUsd(toUsd(left))} left`
  return { id, constraint, code: 'constraints_unmet', why }
}

/** A composite's own constraints hold for its members, along with those from outside. */
export async function eligibilityOf(specOf: FindSpec, id: string, limits: Limits): Promise<Eligibility> {
  const spec = await specOf(id)
  const members = kindOf(spec).firstMembers?.(spec) ?? membersOf(spec)
  if (members.length === 0) {
    const exclusion = await excludeLeaf(spec, limits)
    return exclusion ? { leaves: [], exclusion } : { leaves: [spec] }
  }
  const inner = { ...limits, constraints: combineConstraints(limits.constraints, constraintsOf(spec)) }
  const results = await Promise.all(members.map((member) => eligibilityOf(specOf, member, inner)))
  const leaves = results.flatMap((result) => result.leaves)
  const first = results[0]?.exclusion
  if (leaves.length > 0 || !first) return { leaves }
  return { leaves, exclusion: { ...first, id, why: `has no allowed model (${first.id} ${first.why})` } }
}

const REMEDIES = {
  localOnly: 'Give it a local model, or drop localOnly.',
  maxCostUsd: 'Raise maxCostUsd, or lower the output cap.',
}

/** The members that the constraints rule out. Throws if that is all of them. */
export async function exclusionsOf(host: Host, members: readonly string[], limits: Limits): Promise<Exclusion[]> {
  const results = await Promise.all(members.map((id) => eligibilityOf(specsOn(host), id, limits)))
  const exclusions = results.flatMap(({ exclusion }) => exclusion ?? [])
  if (exclusions.length < members.length) return exclusions
  const constraint = exclusions.every((one) => one.constraint === 'localOnly') ? 'localOnly' : 'maxCostUsd'
  const causes = exclusions.map(({ id, why }) => `"${id}" ${why}`).join('; ')
  throw new ConstraintError(constraint, `No model meets the constraints: ${causes}. ${REMEDIES[constraint]}`)
}
