// What the terminal says about a race.

import type { EvaluationView } from '../../api/evaluations/view.ts'
import { NOTHING, signedPoints } from '../../core/rates.ts'
import type { RacedModel, RaceResult } from '../../scoring/race/result.ts'
import {
  blockedByErrors,
  describeCostRatio,
  describeGuarantee,
  describeMargin,
  describeSaving,
  describeState,
  NOT_GUARANTEED,
} from '../../scoring/race/wording.ts'
import { CliError, count, note, table } from '../output.ts'
import { extendCommand } from './extend-command.ts'

/** Goes before the estimate of a race that starts or goes on. */
export function announceRace({ minScore }: { minScore?: number }): void {
  if (minScore !== undefined) {
    const remedy = 'Drop it, or give it to `extend` once the race is decided.'
    throw new CliError(`--min-score needs every model's score on all tasks, which a race does not find. ${remedy}`)
  }
  note('A race stops once it is decided. The estimate is of a full run, which is the most that it runs.')
}

export function announceExtension(race: RaceResult, flags: { minScore?: number }): void {
  if (!race.decided) announceRace(flags)
  else if (!race.extended) note(`${race.winner} has won this race. Extending it completes the full run.`)
}

export function raceTable({ leaderboard }: EvaluationView, race: RaceResult): string[] {
  const row = (entry: RacedModel): (string | number)[] => [
    entry.model,
    describeState(entry),
    entry.tasks,
    entry.againstLeader ? signedPoints(entry.againstLeader.difference, 1) : NOTHING,
    describeCostRatio(entry),
    leaderboard.find(({ model }) => model === entry.model)?.errors ?? 0,
  ]
  const basis = `The gap, in points, and the cost are against ${race.leader}, on the tasks that both took. Rows do not compare with each other.`
  return [
    table(['Model', 'Result', '>Tasks', '>Score gap', '>Relative cost', '>Errors'], race.models.map(row)),
    race.leader === null ? '' : basis,
  ]
}

export function raceVerdictLines({ tasks, progress, leftOut }: EvaluationView, race: RaceResult): string[] {
  if (race.winner === null) {
    return [`The race is not decided.${race.leader === null ? '' : ` ${race.leader} leads, with no guarantee.`}`]
  }
  return [
    `Winner: ${race.winner}, the cheapest model within ${describeMargin(race)} of the best.`,
    `Guarantee: ${describeGuarantee(race, tasks.length)}`,
    NOT_GUARANTEED,
    progress.errors > 0 ? 'A task that ended in an error counts for neither model of a pair.' : '',
    leftOut.length > 0 ? `The race is without ${leftOut.map(({ model }) => model).join(', ')}.` : '',
    `Saved: ${describeSaving(race)}`,
  ]
}

export function raceNextStepLines(evaluation: EvaluationView, race: RaceResult): string[] {
  const { status, reason, leftOut } = evaluation
  const goOn = extendCommand(evaluation)
  const episodes = count(race.episodes, 'episode')
  if (race.decided) return [`To complete the full run, and rank the models: ${extendCommand(evaluation, [])}`]
  if (status === 'running') return [`Still running: ${episodes} so far.`]
  if (status === 'cancelled') return [`Cancelled after ${episodes}. To go on racing: ${goOn}`]
  if (status === 'stopped') return [`Stopped after ${episodes}. ${reason}`, `To go on racing: ${goOn}`]
  const blocked = blockedByErrors(race)
  const withoutBlocked = extendCommand(evaluation, [...leftOut.map(({ model }) => model), ...blocked])
  return [
    `Errors may hide the winner. To run them again, and go on racing: ${goOn}`,
    blocked.length > 0 && race.leader !== null ? `To decide among the rest: ${withoutBlocked}` : '',
  ]
}
