import { ApiError, oneOf, quote } from '../../errors.ts'
import type { JobServices, JobStep } from '../../models/job.ts'
import type { ModelRecord, RouterSpec } from '../../models/spec.ts'
import { getModelRow } from '../../store/models.ts'
import { deleteScratch, getPolicyRow, savePolicy, versionOfJob } from '../../store/policies.ts'
import type { Store } from '../../store/store.ts'
import { writePolicy } from './policy-blob.ts'
import type { PolicySummary } from './summary.ts'
import { heldOutOf, verdictOn } from './training/held-out.ts'
import { advanceRecorded, type RecordedState, recordedStart } from './training/recorded-steps.ts'
import { advanceRollouts, ROLLOUT_START, type RolloutState } from './training/rollout-steps.ts'
import type { Advance, Learnt, Run } from './training/run.ts'

type State = RecordedState | RolloutState

async function advance(
  run: Run,
  state: State | undefined,
  services: JobServices,
  store: Store,
): Promise<Advance<State>> {
  const row = await getModelRow(store, run.router)
  if (row?.createdAt !== run.routerCreatedAt) {
    throw new ApiError(
      404,
      'model_not_found',
      `The router ${quote(run.router)} was removed while it was being trained.`,
    )
  }
  const { source } = run
  if (source.kind === 'rollouts') {
    const record: ModelRecord<RouterSpec> = { spec: row.spec as RouterSpec, adaptations: {}, policyVersion: null }
    return advanceRollouts({ ...run, source }, (state as RolloutState) ?? ROLLOUT_START, record, services)
  }
  const recorded = { ...run, source }
  return advanceRecorded(recorded, (state as RecordedState) ?? recordedStart(recorded), store, services.cache)
}

function summarise(run: Run, job: string, { policy, trial, tasks, warnings }: Learnt): PolicySummary {
  const models = policy.models.map(({ id }) => id)
  const unmet = run.candidates.map(({ id }) => id).filter((id) => !models.includes(id))
  const heldOut = trial && heldOutOf(trial)
  return {
    job,
    source: run.source.kind,
    seed: run.seed,
    tasks,
    models,
    ...verdictOn(heldOut),
    heldOut,
    warnings:
      unmet.length > 0
        ? [...warnings, `There were no outcomes of ${oneOf(unmet)}, which will go by prices and results.`]
        : warnings,
  }
}

export const trainingStep: JobStep<Run, State> = async (run, state, services) => {
  const { store } = services.contextFor('setup').host
  // The last step may be run again after it has saved.
  if ((await versionOfJob(store, run.router, services.id)) === null) {
    const outcome = await advance(run, state, services, store)
    if ('state' in outcome) return outcome
    const { learnt } = outcome
    const summary = summarise(run, services.id, learnt)
    await savePolicy(store, run.router, { summary, weights: writePolicy(learnt.policy), seen: learnt.seen })
  }
  await deleteScratch(store, run.router, run.id)
  const version = await versionOfJob(store, run.router, services.id)
  return { result: { version, ...(await getPolicyRow<PolicySummary>(store, run.router, version ?? 0))?.summary } }
}
