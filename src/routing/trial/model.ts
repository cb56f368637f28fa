import { ModelError } from '../../core/errors.ts'
import { type Arm, type Assignment, type HeldArm, OtherArmError } from '../../core/live-episode.ts'
import { hashSeed } from '../../core/random.ts'
import type { CallContext, ChatRequest, LiveEpisode, Model, Reply } from '../../models/model.ts'
import type { ModelRecord, TrialSpec } from '../../models/spec.ts'
import { periodOf } from '../../scoring/trial/periods.ts'
import { cachedRead } from '../../store/read-cache.ts'
import { findTrial, getOpenTrial, type TrialRow } from '../../store/trials.ts'
import { eligibilityOf, specsOn } from '../constraints.ts'
import { callWithFallback, type MemberFailure } from '../fallback.ts'
import { takeTurn } from '../handover.ts'

/** The draw is a hash, so that an episode's later calls propose the arm that it has, until the share changes. */
function drawArm(trial: TrialRow, share: number, live: LiveEpisode): Assignment {
  const opening = live.opening()
  const isCandidate = hashSeed(trial.id, share, opening?.hash ?? live.id) < share * 2 ** 32
  const period = periodOf(trial.createdAt, Date.now())
  const arm = isCandidate ? 'candidate' : 'control'
  return { by: trial.model, trial: trial.id, since: trial.createdAt, arm, share, period, opening }
}

/** Each reservation carries the assignment to the key's account, which keeps an episode's first one and refuses any other. */
function withAssignment(context: CallContext, assignment: Assignment): CallContext {
  const { meter } = context
  const open: typeof meter.open = (plan, signal) =>
    meter.open({ ...plan, assignments: [assignment, ...(plan.assignments ?? [])] }, signal)
  return { ...context, meter: { ...meter, open } }
}

/** One request to a trial. */
interface Turn {
  spec: TrialSpec
  request: ChatRequest
  context: CallContext
}

async function askAlone(
  { spec, request, context }: Turn,
  model: string,
  reason: string,
  ask = takeTurn,
): Promise<Reply> {
  context.explain({ path: context.path, by: spec.id, chose: model, reason })
  return ask(await context.host.resolve(model), request, { ...context, path: `${context.path}/choice/1` })
}

/** No other model has a turn in a named episode of the control's, so it is served exactly as it would be without a trial. */
function askControl(turn: Turn, { opening }: Assignment): Promise<Reply> {
  const { control } = turn.spec
  const ask: typeof takeTurn = opening ? takeTurn : (model, request, context) => model.complete(request, context)
  return askAlone(turn, control, `This episode goes to the control, ${control}.`, ask)
}

/** `onError` hears of the candidate's own faults: not of a limit that Rostrum held it to, or a request that both refuse. */
async function askCandidate({ spec, request, context }: Turn, onError: () => Promise<void>): Promise<Reply> {
  const { id, control, candidate } = spec
  const route = { order: [candidate, control], reason: `This episode goes to the candidate, ${candidate}.` }
  const failures: MemberFailure[] = []
  try {
    const reply = await callWithFallback(id, route, request, context, failures)
    if (failures.some(({ constraint }) => constraint === undefined)) await onError()
    return reply
  } catch (error) {
    // Its stream broke off when it was too late to fall back.
    if (failures.length === 0 && error instanceof ModelError && !context.signal.aborted) await onError()
    throw error
  }
}

/** An episode from before this trial takes no part in it, and keeps the model that it has. */
async function askAsBefore(turn: Turn, held: HeldArm): Promise<Reply> {
  const { spec, request, context } = turn
  const { store } = context.host
  const reason = 'This episode began before the trial.'
  const earlier = held && (await cachedRead(`earlier-trial/${held.trial}`, () => findTrial(store, 'id', held.trial)))
  const model = held && earlier && !earlier.recalledAt ? earlier[held.arm] : spec.control
  if (model === spec.control) return askAlone(turn, model, reason)
  return callWithFallback(spec.id, { order: [model, spec.control], reason }, request, context)
}

async function askArm(turn: Turn, assignment: Assignment, live: LiveEpisode): Promise<Reply> {
  const { trial, arm } = assignment
  const assigned = { ...turn, context: withAssignment(turn.context, assignment) }
  try {
    if (arm === 'control') return await askControl(assigned, assignment)
    return await askCandidate(assigned, () => live.noteCandidateError(trial))
  } catch (error) {
    if (!(error instanceof OtherArmError) || error.trial !== trial) throw error
    const { held } = error
    return held?.trial === trial ? askArm(turn, { ...assignment, arm: held.arm }, live) : askAsBefore(turn, held)
  }
}

/** Why the candidate could not take this request. It then joins neither arm, so that both have the same kind of work. */
async function exclusionOf({ spec, request, context }: Turn): Promise<string | undefined> {
  const { host, constraints, meter } = context
  if (!constraints.localOnly && constraints.maxCostUsd === undefined) return undefined
  const limits = { constraints, call: { request, room: meter.room } }
  const { exclusion } = await eligibilityOf(specsOn(host), spec.candidate, limits)
  return exclusion && `The candidate ${exclusion.why}, so the control answers.`
}

/** A model that gives a random share of live episodes to a candidate, for their whole length, and the rest to a control. */
export function trialModel(record: ModelRecord<TrialSpec>): Model {
  const { spec } = record
  return {
    record,
    async complete(request, context) {
      const { live, host } = context
      const turn = { spec, request, context }
      if (!live) {
        const arm: Arm = spec.share === 1 ? 'candidate' : 'control'
        return askAlone(turn, spec[arm], `Only live episodes take part, so the ${arm} answers.`)
      }
      const trial = await cachedRead(`trial/${spec.id}`, () => getOpenTrial(host.store, spec.id))
      const share = trial?.worseAt ? 0 : spec.share
      const isUnderWay = trial?.control === spec.control && trial.candidate === spec.candidate
      if (!isUnderWay || (share === 0 && trial.recalledAt))
        return askAlone(turn, spec.control, 'The trial is stopped, so the control answers.')
      const exclusion = await exclusionOf(turn)
      return exclusion ? askAlone(turn, spec.control, exclusion) : askArm(turn, drawArm(trial, share, live), live)
    },
  }
}
