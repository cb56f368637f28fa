// What the terminal says about the basis of a ranking.

import { formatRate } from '../../core/rates.ts'
import { type Standing, type Standings, sharesTooFewSamples } from '../../scoring/leaderboard.ts'
import { describeShared, isPartial } from '../../scoring/shared-samples.ts'
import { EPSILON } from '../../scoring/statistics.ts'

function noRankLine(row: Standing): string {
  const cause = sharesTooFewSamples(row)
    ? 'with it, the ranked models would share under half of the tasks'
    : 'too few of its episodes were graded'
  return `${row.model} has no rank: ${cause}.`
}

/** Says which episodes the scores are computed on, where that is not all of them. */
export function rankingLines({ leaderboard, shared, tasks }: Standings): string[] {
  const moved = leaderboard
    .filter(({ mean, ownMean }) => formatRate(mean, 1) !== formatRate(ownMean, 1))
    .map(({ model, ownMean }) => `${model} ${formatRate(ownMean, 1)}`)
  if (!isPartial(shared) && moved.length === 0) return []
  const basis = isPartial(shared) ? `${describeShared(shared, tasks.length)}: those` : 'the repetitions'
  return [
    `Ranked models are scored and costed on ${basis} that all of them have a grade for.`,
    ...(moved.length > 0 ? [`Over all of a model's own graded episodes: ${moved.join(', ')}.`] : []),
    ...leaderboard.filter(sharesTooFewSamples).map(noRankLine),
  ]
}

/** Why models miss `--min-score`. A rival's errors may take a model's failures out of `mean`, so `ownMean` counts too. */
export function shortfalls({ leaderboard }: Standings, minScore: number): string[] {
  // A score that equals the minimum must not miss it by a floating-point error.
  const misses = (score: number): boolean => score < minScore - EPSILON
  return leaderboard.flatMap((row) => {
    const { model, rank, mean, ownMean } = row
    if (rank === null || mean === null || ownMean === null) return [noRankLine(row)]
    const [score, basis] = misses(mean) ? [mean, ''] : [ownMean, ' over all its graded episodes']
    return misses(score) ? [`${model} scored ${Number(score.toFixed(4))}${basis}, below --min-score ${minScore}.`] : []
  })
}
