// Matches the models of two sides, and then their episodes.

import { ApiError, oneOf, quote } from '../../core/errors.ts'
import { groupBy } from '../../core/group-by.ts'
import { isGraded, type ScoredEpisode } from '../../scoring/leaderboard.ts'
import type { CompareOptions } from './schema.ts'
import type { Side } from './side.ts'

export interface PairedSide {
  model: string
  episodes: ScoredEpisode[]
  /** The graded episodes whose task, variant and repetition the other side has a grade for too. */
  paired: ScoredEpisode[]
}

export interface ModelPair {
  base: PairedSide
  head: PairedSide
}

export interface Pairing {
  pairs: ModelPair[]
  onlyInBase: string[]
  onlyInHead: string[]
}

type ByModel = Map<string, ScoredEpisode[]>

function episodesByModel({ episodes }: Side, side: 'base' | 'head', only: string | undefined): ByModel {
  const all = groupBy(episodes, ({ model }) => model)
  if (only === undefined) return all
  const chosen = all.get(only)
  if (chosen) return new Map([[only, chosen]])
  const known = oneOf([...all.keys()].map(quote)) || 'none'
  const message = `The ${side} has no episode of ${quote(only)}. Its models are: ${known}.`
  throw new ApiError(422, 'model_not_evaluated', message, `${side}Model`)
}

const slotOf = ({ task, variant, repetition }: ScoredEpisode): string => `${variant} ${repetition} ${task}`

/** The test is exact only if both rates of a task rest on the same number of episodes, so any extra ones stay out. */
function pairedWith(episodes: ScoredEpisode[], others: ScoredEpisode[]): ScoredEpisode[] {
  const slots = new Set(others.filter(isGraded).map(slotOf))
  return episodes.filter((episode) => isGraded(episode) && slots.has(slotOf(episode)))
}

/** Models are matched by name, unless each side has just one. */
export function pairModels(baseSide: Side, headSide: Side, { baseModel, headModel }: CompareOptions): Pairing {
  const bases = episodesByModel(baseSide, 'base', baseModel)
  const heads = episodesByModel(headSide, 'head', headModel)
  const [soleBase] = bases.size === 1 && heads.size === 1 ? bases.keys() : []
  const pairs: ModelPair[] = []
  const onlyInHead: string[] = []
  for (const [model, episodes] of heads) {
    const earlierModel = soleBase ?? model
    const earlier = bases.get(earlierModel)
    if (!earlier) {
      onlyInHead.push(model)
      continue
    }
    bases.delete(earlierModel)
    pairs.push({
      base: { model: earlierModel, episodes: earlier, paired: pairedWith(earlier, episodes) },
      head: { model, episodes, paired: pairedWith(episodes, earlier) },
    })
  }
  return { pairs, onlyInBase: [...bases.keys()], onlyInHead }
}
