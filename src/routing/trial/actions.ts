// What the user does with a trial: promote its candidate, stop it, begin the next, or replace its link.

import { ApiError, quote } from '../../core/errors.ts'
import { newToken } from '../../core/ids.ts'
import { isRandomized } from '../../core/live-episode.ts'
import { parse } from '../../core/validation.ts'
import { type TrialSpec, trialSpecSchema } from '../../models/spec.ts'
import { describeVerdict } from '../../scoring/trial/wording.ts'
import { updateTrial, withdrawLinks } from '../../store/trials.ts'
import { requireKind } from '../kinds.ts'
import { changeModel, checkSpec } from '../registration.ts'
import { requireModelRow, specOf } from '../registry.ts'
import type { Services } from '../services.ts'
import { endTrial, openTrial } from './rows.ts'
import { trialSnapshot } from './snapshot.ts'

async function requireTrial({ store }: Services, id: string): Promise<TrialSpec> {
  const remedy = 'A trial has an id of its own: `rostrum trial start NAME --control ID --candidate ID`.'
  return requireKind(specOf(await requireModelRow(store, id)), 'trial', 'id', remedy)
}

/** `force` promotes a candidate that has no verdict yet. */
export async function promoteCandidate(services: Services, id: string, force: boolean): Promise<void> {
  const snapshot = await trialSnapshot(services, await openTrial(services, await requireTrial(services, id)))
  if (snapshot.verdict === 'undecided' && !force) {
    const message = `${quote(snapshot.candidate)} has not been shown to be safe. ${describeVerdict(snapshot)} To promote it anyway, set "force" (--force).`
    throw new ApiError(409, 'trial_undecided', message, 'force')
  }
  await changeModel(services, id, { share: 1 })
}

/** With `now`, the candidate also loses the episodes that it has begun. */
export async function stopTrial(services: Services, id: string, now: boolean): Promise<void> {
  const trial = await openTrial(services, await requireTrial(services, id))
  await changeModel(services, id, { share: 0 })
  if (now) await updateTrial(services.store, trial.id, { recalledAt: Date.now() })
}

export type NextTrial = Partial<Pick<TrialSpec, 'control' | 'candidate' | 'share' | 'within'>>

/** Ends the trial behind this id and begins another. A promoted candidate is the control for a new one. */
export async function restartTrial(services: Services, id: string, given: NextTrial): Promise<void> {
  const spec = await requireTrial(services, id)
  if (isRandomized(spec)) {
    const message =
      `The trial ${quote(id)} is running, and a new one would start without its evidence. Stop it first with ` +
      `\`rostrum trial stop ${id}\`, or change its share with \`rostrum trial share\`.`
    throw new ApiError(409, 'trial_running', message, 'id')
  }
  const { share, ...before } = spec
  const isReplaced = share === 1 && given.candidate !== undefined && given.candidate !== before.candidate
  const next = parse(trialSpecSchema, { ...before, ...(isReplaced && { control: before.candidate }), ...given })
  await checkSpec(services, { ...next, share: 0 })
  await endTrial(services, id)
  await changeModel(services, id, next)
}

export async function replaceLink(services: Services, id: string): Promise<void> {
  const trial = await openTrial(services, await requireTrial(services, id))
  await withdrawLinks(services.store, id)
  await updateTrial(services.store, trial.id, { token: newToken() })
}
