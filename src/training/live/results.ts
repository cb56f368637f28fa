// Summarises a live training's held-out draws: those of tasks that it never saw, and those of tasks that it learnt from.

import { coverageOf, isKnownTask, templatesOf } from '../../routing/router/familiarity.ts'
import type { Policy } from '../../routing/router/policy.ts'
import type { Words } from '../../routing/router/prompt-words.ts'
import { type HeldOut, type SingleModelScore, showsGain } from '../../routing/router/summary.ts'
import { findSharedSamples } from '../../scoring/shared-samples.ts'
import { mean } from '../../scoring/statistics.ts'
import { type Block, type Sums, SWEEP, sumColumn, summariseHeldOut } from '../held-out.ts'
import type { TrainingResult } from '../types.ts'
import type { TrainingEpisode } from './fit.ts'

/** Each point of the curve is paid for, so it has few. */
const RATIOS = [0, 0.05, 0.1, 0.25, 0.5, 1, 2, Number.POSITIVE_INFINITY]
export const SHORT_SWEEP = SWEEP.filter(({ outcome, cost }) => RATIOS.includes(cost / outcome))

export interface PlayedDraw {
  /** Near-identical tasks share one number. */
  task: number
  words: Words
}

export interface HeldOutDraw extends PlayedDraw {
  /** As `playHeldOut` returns it. An episode that ended in an error has a count of 0. */
  block: Block
}

/** The mean of the blocks, with a count of 1. */
function meanBlock(blocks: readonly Block[]): Block {
  return (blocks[0] ?? []).map((_, column): Sums => {
    const [count, passed, cost] = sumColumn(blocks, column)
    return count > 0 ? [1, passed / count, cost / count] : [0, 0, 0]
  })
}

function meanByTask(draws: readonly HeldOutDraw[]): Block[] {
  return [...Map.groupBy(draws, ({ task }) => task).values()].map((own) => meanBlock(own.map(({ block }) => block)))
}

/** The draws that the models share, as on a leaderboard. The results of a model that has too few are erased. */
function sharedDraws(models: readonly string[], draws: readonly HeldOutDraw[]): HeldOutDraw[] {
  const samples = draws.map((draw, index) => ({ draw, task: String(index), variant: null }))
  const gradedOf = (index: number): typeof samples =>
    samples.filter(({ draw }) => draw.block[SHORT_SWEEP.length + index]?.[0])
  const rankable = models.map((model, index) => ({ model, scripted: false, graded: gradedOf(index) }))
  const shared = findSharedSamples(Object.keys(samples), 1, rankable)
  return samples.filter(shared.has).map(({ draw }) => {
    const block = draw.block.map((sums, column): Sums => {
      const model = models[column - SHORT_SWEEP.length]
      return model === undefined || shared.models.has(model) ? sums : [0, 0, 0]
    })
    return { ...draw, block }
  })
}

function singleModelScores(models: readonly string[], draws: readonly HeldOutDraw[]): SingleModelScore[] {
  const overall = meanBlock(meanByTask(draws)).slice(SHORT_SWEEP.length)
  return models.flatMap((model, index) => {
    const [count, score] = overall[index] ?? [0, 0]
    return count > 0 ? [{ model, score }] : []
  })
}

/** For a training that ended before any held-out draw: the pass rate of the episodes, over the turns that a model took. */
export function scoresFromLearning(episodes: readonly TrainingEpisode[]): SingleModelScore[] {
  const turns = episodes.flatMap(({ passed, turns }) => turns.map(({ chosen }) => ({ chosen, passed })))
  const byModel = Map.groupBy(turns, ({ chosen }) => chosen)
  return [...byModel].map(([model, own]) => ({ model, score: mean(own.map(({ passed }) => Number(passed))) }))
}

/** `learnt` holds each draw that the policy was fitted to, once. */
export function summariseLive(
  fitted: Policy,
  models: string[],
  learnt: readonly PlayedDraw[],
  played: readonly HeldOutDraw[],
): Pick<TrainingResult, 'policy' | 'heldOut' | 'knownTasks' | 'singles' | 'tasks'> {
  const [sweep, width] = [SHORT_SWEEP.length, SHORT_SWEEP.length + models.length]
  const draws = sharedDraws(models, played)
  const tasks = new Set(learnt.map(({ task }) => task))
  const summarise = (blocks: Block[]): HeldOut | null =>
    summariseHeldOut({ sweep: SHORT_SWEEP, models, blocks, units: blocks.length })
  // A routing's error must not flatter it either, so a curve has only the draws on which every routing has a grade.
  const isGraded = ({ block }: HeldOutDraw): boolean => block.slice(0, sweep).every(([count]) => count > 0)
  const wordsByTask = (some: readonly PlayedDraw[]): Words[][] =>
    [...Map.groupBy(some, ({ task }) => task).values()].map((own) => own.map(({ words }) => words))

  const unseen = draws.flatMap(({ block, ...draw }) => {
    if (!tasks.has(draw.task)) return [{ ...draw, block }]
    return block.length > width ? [{ ...draw, block: [...block.slice(width), ...block.slice(sweep, width)] }] : []
  })
  const heldOut = summarise(meanByTask(unseen.filter(isGraded)))
  const byTask = { heldOut, singles: singleModelScores(models, draws), knownTasks: undefined, tasks: tasks.size }
  if (showsGain(heldOut))
    return { ...byTask, policy: { ...fitted, coverage: coverageOf(wordsByTask([...learnt, ...draws])) } }

  // A task may have been learnt from a single draw, and it takes several to find its template.
  const redrawn = draws.filter(({ task }) => tasks.has(task))
  const templates = templatesOf(wordsByTask([...learnt, ...redrawn]))
  const recognised = redrawn.filter((draw) => isGraded(draw) && isKnownTask(templates, draw.words))
  const known = summarise(recognised.map(({ block }) => block))
  if (!known) return { ...byTask, policy: fitted }
  const knownTasks = { ...known, tasks: new Set(recognised.map(({ task }) => task)).size, draws: recognised.length }
  return { ...byTask, knownTasks, policy: showsGain(known) ? { ...fitted, templates } : fitted }
}
