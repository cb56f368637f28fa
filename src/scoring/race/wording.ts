// The sentences about a race that the terminal and the report share.

import { formatUsd } from '../../core/money.ts'
import { differenceInPoints, formatRate, NOTHING } from '../../core/rates.ts'
import type { RacedModel, RaceResult } from './result.ts'
import { RACE_RISK } from './rounds.ts'

const formatCount = (value: number): string => value.toLocaleString('en-US')

/** "2 points". */
export function describeMargin({ within }: Pick<RaceResult, 'within'>): string {
  const points = differenceInPoints(within, 4)
  return `${points} ${points === 1 ? 'point' : 'points'}`
}

export function describeGuarantee(race: RaceResult, tasks: number): string {
  return (
    `With at least ${formatRate(1 - RACE_RISK)}% confidence, a full run of ${tasks === 1 ? 'this task' : `these ${formatCount(tasks)} tasks`} would put the ` +
    `winner within ${describeMargin(race)} of the best model, and every model that is out further behind than that.`
  )
}

export const NOT_GUARANTEED =
  'It does not cover other tasks, or the order of costs, which are compared on the tasks that both models took. It gives no ranking.'

export function describeSaving({ savedShare, savedUsd, fullUsd, episodes, fullEpisodes }: RaceResult): string {
  const ran = `It took ${formatCount(episodes)} of a full run’s ${formatCount(fullEpisodes)} episodes.`
  if (episodes === fullEpisodes) return 'Nothing: it took every episode of a full run to decide.'
  if (savedShare === null) return `Unknown, since a model’s cost is. ${ran}`
  if (!fullUsd) return `No money, since the models are free. ${ran}`
  const money = `About ${formatUsd(savedUsd)} of ${formatUsd(fullUsd)}, or ${formatRate(savedShare)}%.`
  return `${money} ${ran} Each of the rest is estimated at its model’s mean cost.`
}

const STATE_LABELS: Record<RacedModel['state'], string> = {
  winner: 'winner',
  leading: 'leading',
  racing: 'still in',
  costlier: 'not cheaper',
  out: 'out',
  errors: 'too many errors',
  left_out: 'left out',
}

export function describeState({ state, behind }: RacedModel): string {
  return behind === null ? STATE_LABELS[state] : `${STATE_LABELS[state]}, behind ${behind}`
}

export function describeCostRatio({ againstLeader }: RacedModel): string {
  const ratio = againstLeader?.costRatio ?? null
  return ratio === null ? NOTHING : `${ratio.toFixed(2)}×`
}

/** The models whose errors keep the race from being decided. */
export function blockedByErrors({ models }: RaceResult): string[] {
  return models.filter(({ state }) => state === 'errors').map(({ model }) => model)
}
