// What a training stores as a version: its summary, its weights and the tasks that it has seen.

import { oneOf } from '../core/errors.ts'
import { writePolicy } from '../routing/router/policy.ts'
import { scoreCandidates } from '../routing/router/ranking.ts'
import { constantForecasts, isMeasured, rankSingleModels } from '../routing/router/single-model.ts'
import { type PolicySummary, showsGain, type TrainableSpec } from '../routing/router/summary.ts'
import { describeSaving } from '../scoring/savings/wording.ts'
import type { ChainResult, RouterResult } from './choice/results.ts'
import type { TrainingInput, TrainingResult } from './types.ts'
import { trainingVerdict } from './verdict.ts'

/** The size of prompt at which a model without a recorded cost is priced, when one is named for all requests. */
const TYPICAL_INPUT_TOKENS = 300

export interface Version {
  summary: PolicySummary
  weights: string
  seen: number[]
}

export type Trained = ChainResult | { trained: TrainingResult; choice?: RouterResult['choice'] }

function routerVersion(
  input: TrainingInput,
  job: string,
  spec: TrainableSpec,
  result: Exclude<Trained, ChainResult>,
): Version {
  const { trained, choice } = result
  const { policy, seen, warnings, ...results } = trained
  const { source, seed, changes } = input
  const added = choice?.cascades.map(({ candidate }) => candidate) ?? []
  const candidates = [...input.candidates, ...added]
  const own = 'preferences' in spec ? spec.preferences : undefined
  const settings = {
    models: [...(changes?.models ?? spec.models), ...added.map(({ id }) => id)],
    preferences: choice?.preferences ?? changes?.preferences ?? own,
  }
  const scored = scoreCandidates(candidates, TYPICAL_INPUT_TOKENS, constantForecasts(policy, results.singles))
  const singleModel = rankSingleModels(scored.filter(isMeasured), settings.preferences)[0]?.id ?? null

  const models = policy.models.map(({ id }) => id)
  const missing = candidates.map(({ id }) => id).filter((id) => !models.includes(id) && !policy.rejected?.includes(id))
  const noOutcomes = `There were no outcomes of ${oneOf(missing)}, which will go by prices and results.`
  const summary = {
    job,
    source: source.kind,
    seed,
    models,
    verdict: trainingVerdict(trained, singleModel),
    useInstead: showsGain(results.heldOut) ? null : singleModel,
    ...results,
    saving: choice?.saving,
    settings,
    warnings: missing.length > 0 ? [...warnings, noOutcomes] : warnings,
  }
  return { summary, weights: writePolicy(policy), seen }
}

function cascadeVersion(input: TrainingInput, job: string, spec: TrainableSpec, result: ChainResult): Version {
  const { accept, seen, ...results } = result
  const { source, seed, changes } = input
  const { saving, chain } = results
  const summary = {
    job,
    source: source.kind,
    seed,
    tasks: saving.independentTasks,
    verdict: describeSaving(saving),
    useInstead: chain.length === 1 ? (chain[0] ?? null) : null,
    heldOut: null,
    ...results,
    settings: { kind: 'cascade' as const, models: changes?.models ?? spec.models, accept },
  }
  return { summary, weights: '', seen }
}

export function versionOf(input: TrainingInput, job: string, spec: TrainableSpec, result: Trained): Version {
  const version = 'chain' in result ? cascadeVersion(input, job, spec, result) : routerVersion(input, job, spec, result)
  return input.activate === false ? { ...version, summary: { ...version.summary, neverUsed: true } } : version
}
