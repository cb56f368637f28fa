// The training job: it advances a step at a time, then saves a new version and switches the model to it.
import { ApiError, quote } from '../core/errors.ts'
import type { JobContext, JobStep } from '../jobs/job.ts'
import type { ModelRecord } from '../models/spec.ts'
import type { Registry } from '../routing/registry.ts'
import { type PolicySummary, type TrainableSpec, withSettings } from '../routing/router/summary.ts'
import { useVersion } from '../routing/router/versions.ts'
import { getModelRow } from '../store/models.ts'
import { deleteScratch, getPolicyRow, savePolicy, versionOfJob } from '../store/policies.ts'
import type { Store } from '../store/store.ts'
import { registerMemberCascade } from './choice/member-cascades.ts'
import { advanceChoice, type ChoiceState } from './choice/steps.ts'
import { advanceLive, type LiveState } from './live/steps.ts'
import { advanceRecorded, type RecordedState } from './recorded/steps.ts'
import type { TrainingInput, Unfinished } from './types.ts'
import { type Trained, versionOf } from './version.ts'

type State = RecordedState | LiveState | ChoiceState

async function requireTrainee(store: Store, input: TrainingInput): Promise<ModelRecord<TrainableSpec>> {
  const row = await getModelRow(store, input.router)
  if (row?.createdAt !== input.routerCreatedAt) {
    const message = `The model ${quote(input.router)} was removed while it was being trained.`
    throw new ApiError(404, 'model_not_found', message)
  }
  return { spec: row.spec as TrainableSpec, adaptations: {}, policyVersion: row.policyVersion }
}

async function advance(
  input: TrainingInput,
  state: State | undefined,
  job: JobContext,
): Promise<Unfinished<State> | Trained> {
  const { spec } = await requireTrainee(job.services.store, input)
  const { source, goal } = input
  if (source.kind === 'rollouts') {
    const router = spec.kind === 'router' ? spec : withSettings(spec, { models: spec.models })
    const record = {
      spec: { ...router, ...input.changes, kind: 'router' as const },
      adaptations: {},
      policyVersion: null,
    }
    return advanceLive({ ...input, source }, record, job, state as LiveState | undefined)
  }
  if (goal) return advanceChoice({ ...input, source, goal }, job, state as ChoiceState | undefined)
  return advanceRecorded({ ...input, source }, job, state as RecordedState | undefined)
}

/** Other models may have changed during the training so that the new members are refused. The version is kept anyway. */
async function activate(registry: Registry, input: TrainingInput, version: number): Promise<void> {
  const trainee = await requireTrainee(registry.store, input)
  try {
    await useVersion(registry, trainee, version)
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    const remedy = `Once that is put right, \`rostrum rollback ${input.router} ${version}\` puts it to use.`
    const message = `Version ${version} is saved, but not in use. ${error.message} ${remedy}`
    throw new ApiError(error.status, error.code, message)
  }
}

export const trainingStep: JobStep<TrainingInput, State> = async (input, state, job) => {
  const { store } = job.services
  // After a crash, the last step may run again when it has already saved its version.
  if ((await versionOfJob(store, input.router, job.id)) === null) {
    const step = await advance(input, state, job)
    if ('state' in step) return step
    const { spec } = await requireTrainee(store, input)
    const cascades = 'choice' in step ? (step.choice?.cascades ?? []) : []
    for (const cascade of cascades) await registerMemberCascade(job.services, cascade)
    await savePolicy(store, input.router, versionOf(input, job.id, spec, step))
  }
  await deleteScratch(store, input.router, input.id)
  const version = (await versionOfJob(store, input.router, job.id)) ?? 0
  if (input.activate !== false) await activate(job.services, input, version)
  return { result: { version, ...(await getPolicyRow<PolicySummary>(store, input.router, version))?.summary } }
}
