// Reads live episodes as a table. Each has one model's outcome, so only those that a trial assigned at random will do:
// where an application or a router chose the model, the cheap one may simply have had the easy work.

import { ApiError, oneOf, quote } from '../../core/errors.ts'
import { fingerprint } from '../../core/hash.ts'
import { ARMS, isRandomized } from '../../core/live-episode.ts'
import { PROMPT_ROLES, withRecordings } from '../../episodes/live/recorded.ts'
import { withKeyId } from '../../ledger/key-management.ts'
import { measurePrompt } from '../../models/tokens.ts'
import { changesOfScore } from '../../routing/pins.ts'
import { viewOf } from '../../routing/router/features.ts'
import type { Candidate } from '../../routing/router/ranking.ts'
import type { Services } from '../../routing/services.ts'
import { listGradedDraws } from '../../store/live-episodes.ts'
import { getTotals, listTrials, type TrialRow } from '../../store/trials.ts'
import type { LiveSource, TableSize } from '../types.ts'
import type { OutcomeRow } from './table.ts'

const PAGE_SIZE = 400

const pairOf = ({ control, candidate }: TrialRow): string => [control, candidate].sort().join(' and ')

/** Trials of other pairs had other traffic, so their results do not compare. The latest pair is taken. */
export async function liveSource(
  services: Services,
  { key, since }: Pick<LiveSource, 'key' | 'since'>,
  models: string[],
): Promise<LiveSource> {
  const filter = await withKeyId(services.store, { key })
  await services.ledger.flush(filter)
  const ofModels = (await listTrials(services.store)).filter((trial) =>
    ARMS.every((arm) => models.includes(trial[arm])),
  )
  const trials: TrialRow[] = []
  const warnings: string[] = []
  for (const trial of ofModels) {
    if (!(await getTotals(services.store, trial.id)).some((row) => isRandomized(row) && row.drawsGraded > 0)) continue
    const changes = await Promise.all(ARMS.map((arm) => changesOfScore(services, trial.pins, trial[arm])))
    const leftOut = `A trial of ${pairOf(trial)} was left out`
    if (changes.flat().length > 0)
      warnings.push(`${leftOut}, because they have changed since it began (${oneOf(changes.flat())}).`)
    else if (pairOf(trial) !== pairOf(trials[0] ?? trial))
      warnings.push(`${leftOut}, because a later one has other models.`)
    else trials.push(trial)
  }
  if (trials.length > 0) {
    const arms = trials.map(({ id, control, candidate }) => ({ id, control, candidate }))
    return { kind: 'live', trials: arms, key: filter.key, since, warnings }
  }
  const cause =
    ofModels.length === 0
      ? `No trial has compared two of this router's models, which are ${oneOf(models)}. Only episodes that were assigned at random can be learnt from: \`rostrum trial start\`.`
      : warnings.join(' ') || 'The trials of these models have no episode with an outcome yet.'
  throw new ApiError(422, 'no_outcomes', cause, 'live')
}

/** The next rows of one trial, and the cursor of the rows after them. */
export async function readLiveRows(
  services: Services,
  { trials, key, since }: LiveSource,
  id: string,
  candidates: Candidate[],
  after: string | undefined,
): Promise<{ rows: OutcomeRow[]; next: string | undefined }> {
  const trial = trials.find((each) => each.id === id)
  const page = await listGradedDraws(services.store, id, { key, since, isRecorded: true }, { limit: PAGE_SIZE, after })
  const rows: OutcomeRow[] = []
  for await (const [episode, { messages, tools }] of withRecordings(services, page.data, PROMPT_ROLES)) {
    const { arm, share, drawPassed, drawFellBack, cost, latencyMs, turns } = episode
    const opening = { messages: messages.slice(0, messages.findIndex(({ role }) => role === 'user') + 1), tools }
    const outcome = {
      model: candidates.findIndex((candidate) => candidate.id === trial?.[arm]),
      passed: drawPassed === true && !drawFellBack,
      cost,
      latencyMs: latencyMs / Math.max(1, turns),
      propensity: arm === 'candidate' ? share : 1 - share,
    }
    const view = viewOf(opening)
    const inputTokens = measurePrompt(opening).likely
    rows.push({ fingerprints: [fingerprint(view.request)], view, inputTokens, outcomes: [outcome] })
  }
  return { rows, next: page.next ?? undefined }
}

export function requireBothArms(
  { trials: [trial] }: LiveSource,
  candidates: Candidate[],
  { outcomes }: TableSize,
): void {
  const hasRows = (model: string | undefined): boolean =>
    Boolean(outcomes[candidates.findIndex(({ id }) => id === model)])
  const lacking = ARMS.map((arm) => trial?.[arm]).find((model) => !hasRows(model))
  if (lacking === undefined) return
  const message = `${quote(lacking)} has no episode with both an outcome and a recording. Check that its key records, and let the trial run on.`
  throw new ApiError(422, 'no_outcomes', message)
}
