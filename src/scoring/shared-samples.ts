// Models are ranked only on the episodes that all of them have a grade for, so that an error cannot flatter one.
// A sample is one input: a task as it is written, or one variant of it. A slot is one repetition of a sample.

import { z } from 'zod'
import type { EpisodeResult } from '../core/episode-result.ts'
import type { PlanSize } from '../core/plan.ts'
import { EPSILON } from './statistics.ts'

/** Ranked models share at least this much of the planned samples. */
export const MIN_SHARED = 0.5
/** The share of its episodes that must be graded for a model to be ranked, since errors may hide its failures. */
export const MIN_COVERAGE = 0.9

export const sharedSchema = z
  .object({
    tasks: z.int().describe('The tasks with a shared sample.'),
    samples: z.int().describe('The tasks, or with `variants` their variants, that every ranked model has a grade for.'),
    plannedSamples: z.int(),
  })
  .describe('What the scores and costs of ranked models rest on.')
export type Shared = z.infer<typeof sharedSchema>

/** Without a `repetition`, it is the first. */
type Sampled = Pick<EpisodeResult, 'task' | 'variant'> & { repetition?: number }

export interface SharedSamples extends Shared {
  /** The models that share them. */
  models: Set<string>
  /** How many slots they share. A sample is shared if any of its slots is. */
  slots: number
  /** Whether one of the models has a grade for a repetition of a shared sample that another lacks. */
  dropsRepetitions: boolean
  /** A number for the episode's slot, which is the same for every model. */
  slotOf(episode: Sampled): number
  /** Whether the episode is in a shared slot, and so counts in a ranked model's score. */
  has(episode: Sampled): boolean
}

export interface RankableModel {
  model: string
  scripted: boolean
  graded: Sampled[]
  /** The part of the plan that was asked of it, if an extension left it out of the rest. */
  askedFor?: PlanSize | undefined
}

/**
 * The slots that all the candidates have a grade for. A slot that was not run is treated like an error, because the
 * episodes that a stop cuts off are the slow ones, which fail more often.
 *
 * Many models that each lack a few slots would share none. So they join one at a time, real models before baselines
 * and the most complete first, and one that would leave too few samples stays out.
 *
 * Repetitions that a model was left out of are missing for all its samples alike, the hard and the easy. So they stay
 * in the other models' scores, on the samples that it has.
 */
export function findSharedSamples(
  tasks: string[],
  variants: number,
  candidates: RankableModel[],
  repetitions = 1,
): SharedSamples {
  const plannedSamples = tasks.length * variants
  // Slots are numbered, since a set for each task takes too much memory in a large evaluation.
  const firstOfTask = new Map(tasks.map((task, index) => [task, index * variants]))
  const slotOf = ({ task, variant, repetition = 1 }: Sampled): number =>
    (repetition - 1) * plannedSamples + (firstOfTask.get(task) ?? -Infinity) + (variant ?? 1) - 1
  const samplesOf = (slots: Iterable<number>): Set<number> => new Set([...slots].map((slot) => slot % plannedSamples))
  function slotsOf({ graded, askedFor }: RankableModel): number[] {
    const slots = new Set(graded.map(slotOf).filter((slot) => slot >= 0))
    if (!askedFor) return [...slots]
    for (const sample of samplesOf(slots)) {
      for (let index = askedFor.repetitions; index < repetitions; index++) slots.add(index * plannedSamples + sample)
    }
    return [...slots]
  }
  const queue = candidates
    .map((candidate) => ({ ...candidate, slots: slotsOf(candidate) }))
    .sort((a, b) => Number(a.scripted) - Number(b.scripted) || b.slots.length - a.slots.length)

  const models = new Set<string>()
  let shared = new Set<number>()
  for (const { model, slots, askedFor } of queue) {
    const common = models.size === 0 ? slots : slots.filter((slot) => shared.has(slot))
    if (samplesOf(common).size < plannedSamples * MIN_SHARED) continue
    // A third model with many errors would take the hard tasks out of the comparison of the first two.
    const askedSamples = askedFor ? askedFor.tasks * variants : plannedSamples
    if (models.size >= 2 && samplesOf(slots).size < askedSamples * MIN_COVERAGE - EPSILON) continue
    models.add(model)
    shared = new Set(common)
  }
  const samples = samplesOf(shared)
  const isDropped = (slot: number): boolean => !shared.has(slot) && samples.has(slot % plannedSamples)
  return {
    models,
    tasks: new Set(Array.from(samples, (sample) => Math.floor(sample / variants))).size,
    samples: samples.size,
    plannedSamples,
    slots: shared.size,
    dropsRepetitions: queue.some(({ model, slots }) => models.has(model) && slots.some(isDropped)),
    slotOf,
    has: (episode) => shared.has(slotOf(episode)),
  }
}

/** Whether the ranking leaves out some of the planned samples. */
export function isPartial({ samples, plannedSamples }: Shared): boolean {
  return samples > 0 && samples < plannedSamples
}

/** "90 of the 100 tasks", for the terminal. */
export function describeShared({ samples, plannedSamples }: Shared, plannedTasks: number): string {
  const noun = plannedSamples > plannedTasks ? 'task variants' : 'tasks'
  return `${samples.toLocaleString('en-US')} of the ${plannedSamples.toLocaleString('en-US')} ${noun}`
}
