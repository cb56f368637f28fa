// Models are compared only on inputs that all of them have a grade for, so that an error cannot flatter one.
// A sample is one such input: a task as it is written, or one variant of it.
import { z } from 'zod'
import type { EpisodeResult } from '../core/episode-result.ts'

/** Ranked models share at least this much of the planned samples. */
const MIN_SHARED = 0.5

export const sharedSchema = z
  .object({
    tasks: z.int().describe('The tasks with a shared sample.'),
    samples: z.int().describe('The tasks, or with `variants` their variants, that every ranked model has a grade for.'),
    plannedSamples: z.int(),
  })
  .describe('What the scores and costs of ranked models rest on.')
export type Shared = z.infer<typeof sharedSchema>

type Sampled = Pick<EpisodeResult, 'task' | 'variant'>

export interface SharedSamples extends Shared {
  /** The models that share them. */
  models: Set<string>
  has(episode: Sampled): boolean
}

export interface RankableModel {
  model: string
  scripted: boolean
  graded: Sampled[]
}

/**
 * The samples that the candidates share. Many models that each lack a few would share none, so they join one at a
 * time, real ones before scripts and the most complete first, and one that would leave too few stays out.
 */
export function findSharedSamples(tasks: string[], variants: number, candidates: RankableModel[]): SharedSamples {
  const plannedSamples = tasks.length * variants
  // Samples are numbered, since a set of variants for each task takes too much memory in a large evaluation.
  const firstOfTask = new Map(tasks.map((task, index) => [task, index * variants]))
  const numberOf = ({ task, variant }: Sampled): number => (firstOfTask.get(task) ?? -Infinity) + (variant ?? 1) - 1
  const queue = candidates
    .map(({ graded, ...rest }) => ({ ...rest, samples: [...new Set(graded.map(numberOf))].filter((one) => one >= 0) }))
    .sort((a, b) => Number(a.scripted) - Number(b.scripted) || b.samples.length - a.samples.length)

  const models = new Set<string>()
  let shared = new Set<number>()
  for (const { model, samples } of queue) {
    const common = models.size === 0 ? samples : samples.filter((sample) => shared.has(sample))
    if (common.length < plannedSamples * MIN_SHARED) continue
    models.add(model)
    shared = new Set(common)
  }
  return {
    models,
    tasks: new Set(Array.from(shared, (sample) => Math.floor(sample / variants))).size,
    samples: shared.size,
    plannedSamples,
    has: (episode) => shared.has(numberOf(episode)),
  }
}

/** Whether the ranking leaves out some of what was planned. */
export function isPartial({ samples, plannedSamples }: Shared): boolean {
  return samples > 0 && samples < plannedSamples
}

/** "90 of the 100 tasks", alike on a page and in a terminal. */
export function describeShared({ samples, plannedSamples }: Shared, plannedTasks: number): string {
  const noun = plannedSamples > plannedTasks ? 'task variants' : 'tasks'
  return `${samples.toLocaleString('en-US')} of the ${plannedSamples.toLocaleString('en-US')} ${noun}`
}
