import { ApiError, oneOf, quote } from '../../errors.ts'
import type { JobServices, JobStep } from '../../models/job.ts'
import type { Host } from '../../models/model.ts'
import type { ModelRecord, RouterSpec } from '../../models/spec.ts'
import { getModelRow } from '../../store/models.ts'
import { deleteScratch, fillInSettings, getPolicyRow, savePolicy, versionOfJob } from '../../store/policies.ts'
import type { Store } from '../../store/store.ts'
import { appraise } from './options.ts'
import { writePolicy } from './policy-blob.ts'
import { flatReading, rankSingles } from './single-model.ts'
import { type PolicySummary, showsGain, type Versioned, versionedOf } from './summary.ts'
import { advanceRecorded, type RecordedState, recordedStart } from './training/recorded-steps.ts'
import { advanceRollouts, ROLLOUT_START, type RolloutState } from './training/rollout-steps.ts'
import type { Advance, Learnt, Run } from './training/run.ts'
import { verdictOn } from './training/verdict.ts'
import { useVersion } from './versions.ts'

type State = RecordedState | RolloutState

/** The size of prompt at which a model without a recorded cost is priced, when one is named for all requests. */
const USUAL_INPUT_TOKENS = 300

async function requireRouter(store: Store, run: Run): Promise<ModelRecord<RouterSpec>> {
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
  run: Run,
  state: State | undefined,
  services: JobServices,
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
function singleModelOf({ candidates }: Run, { policy, singles }: Learnt, { preferences }: Versioned): string | null {
  const options = appraise(candidates, { inputTokens: USUAL_INPUT_TOKENS, reading: flatReading(policy, singles) })
  return rankSingles(options, preferences).ranking[0]?.id ?? null
}

function summarise(run: Run, job: string, learnt: Learnt, router: ModelRecord<RouterSpec>): PolicySummary {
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
async function activate({ store, resolve }: Host, run: Run, version: number): Promise<void> {
  const { spec } = await requireRouter(store, run)
  try {
    await useVersion(store, async (id) => (await resolve(id)).record, spec, version)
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

export const trainingStep: JobStep<Run, State> = async (run, state, services) => {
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
  await activate(host, run, version)
  return { result: { version, ...(await getPolicyRow<PolicySummary>(store, run.router, version))?.summary } }
}
