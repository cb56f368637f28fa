// The training job: it advances a step at a time, then saves the policy as a new version and switches the router to it.
import { ApiError, oneOf, quote } from '../core/errors.ts'
import type { JobContext, JobStep } from '../jobs/job.ts'
import type { ModelRecord, RouterSpec } from '../models/spec.ts'
import type { Registry } from '../routing/registry.ts'
import { writePolicy } from '../routing/router/policy.ts'
import { scoreCandidates } from '../routing/router/ranking.ts'
import { constantForecasts, isMeasured, rankSingleModels } from '../routing/router/single-model.ts'
import { type PolicySummary, showsGain, versionedOf } from '../routing/router/summary.ts'
import { useVersion } from '../routing/router/versions.ts'
import { getModelRow } from '../store/models.ts'
import { deleteScratch, getPolicyRow, savePolicy, versionOfJob } from '../store/policies.ts'
import type { Store } from '../store/store.ts'
import { advanceLive, type LiveState } from './live/steps.ts'
import { advanceRecorded, type RecordedState } from './recorded/steps.ts'
import type { TrainingInput, TrainingResult, TrainingStep } from './types.ts'
import { trainingVerdict } from './verdict.ts'

type State = RecordedState | LiveState

/** The size of prompt at which a model without a recorded cost is priced, when one is named for all requests. */
const TYPICAL_INPUT_TOKENS = 300

async function requireRouter(store: Store, input: TrainingInput): Promise<ModelRecord<RouterSpec>> {
  const row = await getModelRow(store, input.router)
  if (row?.createdAt !== input.routerCreatedAt) {
    const message = `The router ${quote(input.router)} was removed while it was being trained.`
    throw new ApiError(404, 'model_not_found', message)
  }
  return { spec: row.spec as RouterSpec, adaptations: {}, policyVersion: row.policyVersion }
}

async function advance(input: TrainingInput, state: State | undefined, job: JobContext): Promise<TrainingStep<State>> {
  const { spec } = await requireRouter(job.services.store, input)
  const { source } = input
  if (source.kind !== 'rollouts') return advanceRecorded({ ...input, source }, job, state as RecordedState | undefined)
  const record = { spec: { ...spec, ...input.changes }, adaptations: {}, policyVersion: null }
  return advanceLive({ ...input, source }, record, job, state as LiveState | undefined)
}

function summarise(input: TrainingInput, job: string, trained: TrainingResult, spec: RouterSpec): PolicySummary {
  const { policy, seen, warnings, ...results } = trained
  const { candidates, source, seed } = input
  const settings = { ...versionedOf(spec), ...input.changes }
  const scored = scoreCandidates(candidates, TYPICAL_INPUT_TOKENS, constantForecasts(policy, results.singles))
  const singleModel = rankSingleModels(scored.filter(isMeasured), settings.preferences)[0]?.id ?? null

  const models = policy.models.map(({ id }) => id)
  const missing = candidates.map(({ id }) => id).filter((id) => !models.includes(id) && !policy.rejected?.includes(id))
  const noOutcomes = `There were no outcomes of ${oneOf(missing)}, which will go by prices and results.`
  return {
    job,
    source: source.kind,
    seed,
    models,
    verdict: trainingVerdict(trained, singleModel),
    useInstead: showsGain(results.heldOut) ? null : singleModel,
    ...results,
    settings,
    warnings: missing.length > 0 ? [...warnings, noOutcomes] : warnings,
  }
}

/** Other models may have changed during the training so that the new members are refused. The version is kept anyway. */
async function activate(registry: Registry, input: TrainingInput, version: number): Promise<void> {
  const router = await requireRouter(registry.store, input)
  try {
    await useVersion(registry, router, version)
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
    const { policy, seen } = step.trained
    const summary = summarise(input, job.id, step.trained, (await requireRouter(store, input)).spec)
    await savePolicy(store, input.router, { summary, weights: writePolicy(policy), seen })
  }
  await deleteScratch(store, input.router, input.id)
  const version = (await versionOfJob(store, input.router, job.id)) ?? 0
  await activate(job.services, input, version)
  return { result: { version, ...(await getPolicyRow<PolicySummary>(store, input.router, version))?.summary } }
}
