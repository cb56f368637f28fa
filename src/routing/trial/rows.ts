// Keeps a trial's row in step with its model's settings. Other arms are another trial, with evidence of its own.

import { ApiError, quote } from '../../core/errors.ts'
import { newId, newToken } from '../../core/ids.ts'
import type { TrialSpec } from '../../models/spec.ts'
import type { Store } from '../../store/store.ts'
import { getOpenTrial, insertTrial, type TrialRow, updateTrial, withdrawLinks } from '../../store/trials.ts'
import { changesOfScore, pinModels } from '../pins.ts'
import type { Registry } from '../registry.ts'

function hasSameArms(trial: TrialRow | undefined, { control, candidate }: TrialSpec): trial is TrialRow {
  return trial?.control === control && trial.candidate === candidate
}

export async function checkTrial(store: Store, spec: TrialSpec): Promise<void> {
  const { id, control, candidate, share } = spec
  if (control === candidate) {
    const message = `${quote(control)} is both the control and the candidate. To compare a model with itself, register it under a second id.`
    throw new ApiError(422, 'repeated_id', message, 'candidate')
  }
  const scripted = [control, candidate].find((arm) => arm.startsWith('baseline/'))
  if (scripted)
    throw new ApiError(422, 'scripted_model', `${quote(scripted)} works only in an evaluation.`, 'candidate')
  const trial = await getOpenTrial(store, id)
  if (share === 0 || !hasSameArms(trial, spec) || !trial.worseAt) return
  const message = `${quote(candidate)} was shown to be worse, so it gets no new episodes. To try it afresh: \`rostrum trial start ${id}\`.`
  throw new ApiError(409, 'candidate_worse', message, 'share')
}

/** The arms whose settings have changed since the trial began. One that has been removed since is taken as it was. */
export async function changedArms(registry: Registry, trial: TrialRow): Promise<string[]> {
  if (trial.endedAt) return trial.changed ?? []
  const arms = [trial.control, trial.candidate]
  const changes = await Promise.all(arms.map((arm) => changesOfScore(registry, trial.pins, arm).catch(noneIfRemoved)))
  return arms.filter((_, index) => changes[index]?.length)
}

function noneIfRemoved(error: unknown): string[] {
  if (error instanceof ApiError && error.code === 'model_not_found') return []
  throw error
}

export async function endTrial(registry: Registry, model: string): Promise<void> {
  const trial = await getOpenTrial(registry.store, model)
  if (trial)
    await updateTrial(registry.store, trial.id, { endedAt: Date.now(), changed: await changedArms(registry, trial) })
}

/** The trial that these settings describe, which is begun if it is not under way. */
export async function openTrial(registry: Registry, spec: TrialSpec): Promise<TrialRow> {
  const { store } = registry
  const { id: model, control, candidate, within } = spec
  const trial = await getOpenTrial(store, model)
  if (hasSameArms(trial, spec)) {
    const change = { within, recalledAt: spec.share > 0 ? null : trial.recalledAt }
    if (change.within !== trial.within || change.recalledAt !== trial.recalledAt)
      await updateTrial(store, trial.id, change)
    return { ...trial, ...change }
  }
  await endTrial(registry, model)
  const pins = await pinModels(registry, [control, candidate])
  const row = { id: newId('trial'), model, control, candidate, within, pins, token: newToken(), createdAt: Date.now() }
  await insertTrial(store, row)
  return (await getOpenTrial(store, model)) ?? { ...row, worseAt: null, recalledAt: null, endedAt: null, changed: null }
}

export async function removeTrials(registry: Registry, model: string): Promise<void> {
  await endTrial(registry, model)
  await withdrawLinks(registry.store, model)
}
