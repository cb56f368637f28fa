import { ApiError, oneOf, quote } from '../core/errors.ts'
import type { JobContext, JobStep } from '../jobs/job.ts'
import type { ModelRecord, RouterSpec } from '../models/spec.ts'
import type { Registry } from '../routing/registry.ts'
import { appraise } from '../routing/router/options.ts'
import { writePolicy } from '../routing/router/policy-blob.ts'
import { flatReading, rankSingles } from '../routing/router/single-model.ts'
import { type PolicySummary, showsGain, type Versioned, versionedOf } from '../routing/router/summary.ts'
import { useVersion } from '../routing/router/versions.ts'
import { getModelRow } from '../store/models.ts'
import { deleteScratch, fillInSettings, getPolicyRow, savePolicy, versionOfJob } from '../store/policies.ts'
import type { Store } from '../store/store.ts'
import { advanceRecorded, type RecordedState, recordedStart } from './recorded-steps.ts'
import { advanceRollouts, ROLLOUT_START, type RolloutState } from './rollout-steps.ts'
import type { Advance, Learnt, TrainingInput } from './run.ts'
import { verdictOn } from './verdict.ts'

type State = RecordedState | RolloutState

/** The size of prompt at which a model without a recorded cost is priced, when one is named for all requests. */
const USUAL_INPUT_TOKENS = 300

async function requireRouter(store: Store, run: TrainingInput): Promise<ModelRecord<RouterSpec>> {
  const row = await getModelRow(store, run.router)
  if (row?.createdAt !== run.routerCreatedAt) {
    throw new ApiError(
      404,
      'model_not_found',
      `The router ${quote(run.router)} was removed while it was being trained.`,
    )
  }
  return { spec: row.spec as RouterSpec, adaptations: {}, policyVersion: row.policyVersion }
}

async function advance(
  run: TrainingInput,
  state: State | undefined,
  services: JobContext,
  store: Store,
): Promise<Advance<State>> {
  const { spec } = await requireRouter(store, run)
  const { source } = run
  if (source.kind === 'rollouts') {
    const record = { spec: { ...spec, ...run.changes }, adaptations: {}, policyVersion: null }
    return advanceRollouts({ ...run, source }, (state as RolloutState) ?? ROLLOUT_START, record, services)
  }
  const recorded = { ...run, source }
  return advanceRecorded(recorded, (state as RecordedState) ?? recordedStart(recorded), store, services.cache)
}

/** The model that the router's own preferences choose when it does not read the request. */
function singleModelOf(
  { candidates }: TrainingInput,
  { policy, singles }: Learnt,
  { preferences }: Versioned,
): string | null {
  const options = appraise(candidates, { inputTokens: USUAL_INPUT_TOKENS, reading: flatReading(policy, singles) })
  return rankSingles(options, preferences).ranking[0]?.id ?? null
}

function summarise(run: TrainingInput, job: string, learnt: Learnt, router: ModelRecord<RouterSpec>): PolicySummary {
  const { policy, heldOut, knownTasks, singles, tasks, warnings } = learnt
  const models = policy.models.map(({ id }) => id)
  const unmet = run.candidates.map(({ id }) => id).filter((id) => !models.includes(id))
  const settings = { ...versionedOf(router.spec), ...run.changes }
  const findings = {
    useInstead: showsGain(heldOut) ? null : singleModelOf(run, learnt, settings),
    heldOut,
    knownTasks,
    singles,
  }
  return {
    job,
    source: run.source.kind,
    seed: run.seed,
    tasks,
    models,
    verdict: verdictOn(findings),
    ...findings,
    settings,
    replaced: router.policyVersion === null ? versionedOf(router.spec) : undefined,
    warnings:
      unmet.length > 0
        ? [...warnings, `There were no outcomes of ${oneOf(unmet)}, which will go by prices and results.`]
        : warnings,
  }
}

/** Other models may have changed during the training. What it paid for is kept all the same. */
async function activate(registry: Registry, run: TrainingInput, version: number): Promise<void> {
  const { spec } = await requireRouter(registry.store, run)
  try {
    await useVersion(registry, spec, version)
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    const remedy = `Once that is put right, \`rostrum rollback ${run.router} ${version}\` puts it to use.`
    throw new ApiError(
      error.status,
      error.code,
      `Version ${version} is saved, but not in use. ${error.message} ${remedy}`,
    )
  }
}

export const trainingStep: JobStep<TrainingInput, State> = async (run, state, services) => {
  const { host } = services.contextFor('setup')
  const { store } = host
  // The last step may be run again after it has saved.
  if ((await versionOfJob(store, run.router, services.id)) === null) {
    const outcome = await advance(run, state, services, store)
    if ('state' in outcome) return outcome
    const { learnt } = outcome
    const router = await requireRouter(store, run)
    const summary = summarise(run, services.id, learnt, router)
    await fillInSettings(store, run.router, versionedOf(router.spec))
    await savePolicy(store, run.router, { summary, weights: writePolicy(learnt.policy), seen: learnt.seen })
  }
  await deleteScratch(store, run.router, run.id)
  const version = (await versionOfJob(store, run.router, services.id)) ?? 0
  await activate(services.registry, run, version)
  return { result: { version, ...(await getPolicyRow<PolicySummary>(store, run.router, version))?.summary } }
}
