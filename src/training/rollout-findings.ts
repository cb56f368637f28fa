// Sorts the trials of a live training into those on held-out tasks and those on new draws of tasks that it learnt from.

import type { Words } from '../routing/router/prompt-words.ts'
import { type Single, showsGain } from '../routing/router/summary.ts'
import { isKnownTask, type Templates, templatesOf } from '../routing/router/templates.ts'
import { sum } from '../scoring/statistics.ts'
import { type Block, heldOutOf, type Sums, SWEEP } from './held-out.ts'
import type { Learnt } from './run.ts'

/** Each point of the curve is paid for, so it has few. */
const RATIOS = [0, 0.05, 0.1, 0.25, 0.5, 1, 2, Number.POSITIVE_INFINITY]
export const SHORT_SWEEP = SWEEP.filter(({ outcome, cost }) => RATIOS.includes(cost / outcome))

export interface PlayedDraw {
  /** Near-identical tasks share one number. */
  task: number
  words: Words
}

export interface PlayedTrial extends PlayedDraw {
  /** As `playTrial` returns it. */
  block: Block
}

type RolloutResults = Pick<Learnt, 'heldOut' | 'knownTasks' | 'singles'> & { templates: Templates | undefined }

/** The blocks as one, in which they count as a single task. */
function meanBlock(blocks: readonly Block[]): Block {
  return (blocks[0] ?? []).map((_, column): Sums => {
    const total = (place: 0 | 1 | 2): number => sum(blocks.map((block) => block[column]?.[place] ?? 0))
    const count = total(0)
    return count > 0 ? [1, total(1) / count, total(2) / count] : [0, 0, 0]
  })
}

function meanByTask(trials: readonly PlayedTrial[]): Block[] {
  return [...Map.groupBy(trials, ({ task }) => task).values()].map((own) => meanBlock(own.map(({ block }) => block)))
}

function singlesOf(models: readonly string[], trials: readonly PlayedTrial[]): Single[] {
  const overall = meanBlock(meanByTask(trials)).slice(SHORT_SWEEP.length)
  return models.flatMap((model, index) => {
    const [count, score] = overall[index] ?? [0, 0]
    return count > 0 ? [{ model, score }] : []
  })
}

/** `learnt` holds each draw that the policy was fitted to, once. */
export function findingsOf(
  models: string[],
  learnt: readonly PlayedDraw[],
  played: readonly PlayedTrial[],
): RolloutResults {
  const width = SHORT_SWEEP.length + models.length
  const trials = played.filter(({ block }) => block.some(([count]) => count > 0))
  const tasks = new Set(learnt.map(({ task }) => task))
  const measure = (blocks: Block[]): RolloutResults['heldOut'] =>
    heldOutOf({ sweep: SHORT_SWEEP, models, blocks, units: blocks.length })

  const unseen = trials.flatMap(({ block, ...draw }) => {
    if (!tasks.has(draw.task)) return [{ ...draw, block }]
    const byFold = [...block.slice(width), ...block.slice(SHORT_SWEEP.length, width)]
    return block.length > width ? [{ ...draw, block: byFold }] : []
  })
  const heldOut = measure(meanByTask(unseen))
  const byTask = { heldOut, singles: singlesOf(models, trials), knownTasks: undefined, templates: undefined }
  if (showsGain(heldOut)) return byTask

  // A task may have been learnt from a single draw, and it takes several to tell its template from its particulars.
  const redrawn = trials.filter(({ task }) => tasks.has(task))
  const draws = Map.groupBy([...learnt, ...redrawn], ({ task }) => task)
  const templates = templatesOf([...draws.values()].map((own) => own.map(({ words }) => words)))
  const recognised = redrawn.filter(({ words }) => isKnownTask(templates, words))
  const known = measure(recognised.map(({ block }) => block))
  if (!known) return byTask
  const knownTasks = { ...known, tasks: new Set(recognised.map(({ task }) => task)).size, draws: recognised.length }
  return { ...byTask, knownTasks, templates: showsGain(known) ? templates : undefined }
}
