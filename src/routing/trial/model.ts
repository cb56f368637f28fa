import { ModelError } from '../../core/errors.ts'
import { type Arm, type Assignment, OtherArmError } from '../../core/live-episode.ts'
import { hashSeed } from '../../core/random.ts'
import type { CallContext, ChatRequest, LiveEpisode, Model, Reply } from '../../models/model.ts'
import type { ModelRecord, TrialSpec } from '../../models/spec.ts'
import { periodOf } from '../../scoring/trial/periods.ts'
import { cachedRead } from '../../store/read-cache.ts'
import { getOpenTrial, type TrialRow } from '../../store/trials.ts'
import { callWithFallback } from '../fallback.ts'
import { takeTurn } from '../handover.ts'

/** The draw is a hash, so that an episode's later calls propose the arm that it has, until the share changes. */
function drawArm(trial: TrialRow, share: number, live: LiveEpisode): Assignment {
  const opening = live.opening()
  const isCandidate = hashSeed(trial.id, share, opening?.hash ?? live.id) < share * 2 ** 32
  const period = periodOf(trial.createdAt, Date.now())
  return { trial: trial.id, arm: isCandidate ? 'candidate' : 'control', share, period, opening }
}

/** Each reservation carries the assignment to the key's account, which keeps an episode's first one and refuses any other. */
function withAssignment(context: CallContext, assignment: Assignment): CallContext {
  const { meter } = context
  const open: typeof meter.open = (plan, signal) =>
    meter.open({ ...plan, assignments: [assignment, ...(plan.assignments ?? [])] }, signal)
  return { ...context, meter: { ...meter, open } }
}

async function askAlone(
  { id, ...arms }: TrialSpec,
  { arm, reason }: { arm: Arm; reason: string },
  request: ChatRequest,
  context: CallContext,
): Promise<Reply> {
  context.explain({ path: context.path, by: id, chose: arms[arm], reason })
  return takeTurn(await context.host.resolve(arms[arm]), request, { ...context, path: `${context.path}/choice/1` })
}

/** A request that the control cannot answer either says nothing about the candidate, so `onError` does not hear of it. */
async function askCandidate(
  { id, control, candidate }: TrialSpec,
  onError: () => Promise<void>,
  request: ChatRequest,
  context: CallContext,
): Promise<Reply> {
  let fellBack = false
  const explain: CallContext['explain'] = (decision) => {
    fellBack ||= decision.by === id && decision.chose === control
    context.explain(decision)
  }
  const route = { order: [candidate, control], reason: `This episode goes to the candidate, ${candidate}.` }
  try {
    const reply = await callWithFallback(id, route, request, { ...context, explain })
    if (fellBack) await onError()
    return reply
  } catch (error) {
    // Its stream broke off when it was too late to fall back.
    if (!fellBack && error instanceof ModelError && !context.signal.aborted) await onError()
    throw error
  }
}

async function askArm(
  spec: TrialSpec,
  { assignment, live }: { assignment: Assignment; live: LiveEpisode },
  request: ChatRequest,
  given: CallContext,
): Promise<Reply> {
  const { trial, arm } = assignment
  const context = withAssignment(given, assignment)
  const reason = `This episode goes to the control, ${spec.control}.`
  try {
    if (arm === 'control') return await askAlone(spec, { arm, reason }, request, context)
    return await askCandidate(spec, () => live.noteCandidateError(trial), request, context)
  } catch (error) {
    if (!(error instanceof OtherArmError) || error.trial !== trial) throw error
    return askArm(spec, { assignment: { ...assignment, arm: error.arm }, live }, request, given)
  }
}

/** A model that gives a random share of live episodes to a candidate, for their whole length, and the rest to a control. */
export function trialModel(record: ModelRecord<TrialSpec>): Model {
  const { spec } = record
  return {
    record,
    async complete(request, context) {
      const { live, host } = context
      if (!live) {
        const arm = spec.share === 1 ? 'candidate' : 'control'
        return askAlone(spec, { arm, reason: `Only live episodes take part, so the ${arm} answers.` }, request, context)
      }
      const trial = await cachedRead(`trial/${spec.id}`, () => getOpenTrial(host.store, spec.id))
      const share = trial?.worseAt ? 0 : spec.share
      const isUnderWay = trial?.control === spec.control && trial.candidate === spec.candidate
      if (isUnderWay && !(share === 0 && trial.recalledAt))
        return askArm(spec, { assignment: drawArm(trial, share, live), live }, request, context)
      return askAlone(
        spec,
        { arm: 'control', reason: 'The trial is stopped, so the control answers.' },
        request,
        context,
      )
    },
  }
}
