import { z } from 'zod'
import type { Price } from './call.ts'
import type { EpisodeResult } from './episode-result.ts'
import { constraintsSchema, preferencesSchema } from './preferences.ts'
import { hashSeed } from './random.ts'

const id = z.string().min(1).max(200)

/** How long a program may run. */
export const DEFAULT_TIMEOUT_SECONDS = 600

/** The settings that all episodes of an evaluation share, and that never change. */
export const settingsSchema = z.strictObject({
  variants: z.int().min(1).max(100_000).optional().describe('Run this many seeded draws of each task.'),
  seed: z.int().min(0).max(0xffffffff).default(0).describe("Chooses the draws, and a race's order of tasks."),
  maxTurns: z.int().min(1).max(1000).optional().describe("Default: the suite's."),
  maxOutputTokens: z.int().min(1).max(1_000_000).optional().describe("Default: the model's, or else 8,192."),
  concurrency: z.int().min(1).max(1000).default(16).describe('Episodes at a time.'),
  judge: id.optional().describe('The model that judges, where the suite asks for one.'),
  user: id.optional().describe('The model that plays the user, where the suite has one.'),
  tools: z.array(id).max(64).optional().describe('The ids of tools to give to every model.'),
  timeoutSeconds: z.number().min(0.1).max(86_400).optional().describe('How long a program may run. Default: 600.'),
  replaces: z
    .array(id)
    .min(1)
    .max(64)
    .optional()
    .describe("The names, in a program's requests, that the model under test answers to. Default: all."),
  verifies: z.boolean().optional().describe("A program's runner also runs the user's check, and reports `verified`."),
  commandDigest: z
    .string()
    .max(64)
    .optional()
    .describe("Tells one program's commands from another's, without holding them."),
  preferences: preferencesSchema.optional(),
  constraints: constraintsSchema.optional(),
})
export type Settings = z.infer<typeof settingsSchema>

/** A model as it was when an evaluation first used it. */
export interface Pin<Spec = { id: string; kind: string; [setting: string]: unknown }> {
  /** Its settings. They hold no key, but they do hold an endpoint's address. */
  spec: Spec
  policyVersion: number | null
  price: Price | null
  /** Where the price came from, if not from the model's own settings. */
  priceList?: string
  /** The digest of the documents, if it can search them with `local_search`. */
  documentsDigest?: string
  pinnedAt: number
}

/** The first so many of a plan's tasks, in so many repetitions. */
export interface PlanSize {
  tasks: number
  repetitions: number
}

/** A model that the last extension did not run, and the part of the plan that its coverage is measured against. */
export interface LeftOut extends PlanSize {
  model: string
}

export const reusedSchema = z.object({
  from: z.string().describe('The evaluation that `reuse` named.'),
  episodes: z.int().describe('How many of its graded episodes were copied, and not run or paid for again.'),
  models: z.array(
    z.object({
      model: z.string(),
      episodes: z.int(),
      reason: z.string().nullable().describe('What has changed, where that kept episodes from being copied.'),
    }),
  ),
  summaryOnly: z.boolean().describe("That evaluation's transcripts were not shared, so this one's link is a summary."),
})
export type Reused = z.infer<typeof reusedSchema>

/** A search for the cheapest model within a margin of the best. Its plan's tasks are shuffled. */
export interface RacePlan {
  within: number
  /** Set when a decided race is extended, which makes it a full run. */
  extendedAfterWinner?: string
}

/** What an evaluation runs, beside the models and repetitions in its row. */
export interface Plan {
  format: 1
  settings: Settings
  tasks: string[]
  /** How the request chose the tasks, so that it can be repeated. */
  selection: { tasks?: string[]; split?: string }
  /** Every model that it may call, by id: those evaluated, their members, the judge and the user. */
  pins: Record<string, Pin>
  /** The suite's `gradingVersion`, by which all its episodes are graded. */
  gradingVersion?: number
  /** Its episodes are handed out to the user's own program. */
  runsProgram?: true
  /** Its suite came with the request, and is not registered. */
  hasInlineSuite?: true
  /** Where its episodes came from, if they were run elsewhere. Such an evaluation cannot be extended. */
  importedFrom?: string
  /** It was started with `npm start`, so its report writes commands that way. */
  fromClone?: true
  /** Its size just before each extension that added tasks, oldest first. */
  earlierSizes?: PlanSize[]
  leftOut?: LeftOut[]
  /** By id, a hash of each tool's settings. Null if its episodes may have met more than one version of the tool. */
  toolDigests?: Record<string, string | null>
  reused?: Reused
  race?: RacePlan
}

/** Whether its models run only the tasks that a race gives them, and so cannot be ranked. */
export function isRacing<Planned extends Pick<Plan, 'race'>>(plan: Planned): plan is Planned & { race: RacePlan } {
  return plan.race !== undefined && plan.race.extendedAfterWinner === undefined
}

/** The `importedFrom` of plain rows, which someone's own harness ran and graded. */
export const ROWS_SOURCE = 'rows of results'
export const ROWS_DESCRIPTION = 'These results were imported. The harness that produced them ran and graded the tasks.'

export const PROGRAM_DESCRIPTION = 'A program with its own loop, tools and checks, run once for each episode.'

/** The episodes of one run: one model's pass over all tasks in one repetition. */
export function episodesPerRun({ tasks, settings }: Pick<Plan, 'tasks' | 'settings'>): number {
  return tasks.length * (settings.variants ?? 1)
}

/** The seed of one draw of a task. It does not depend on the model, so all models get the same draws. */
export function seedOfVariant(seed: number, task: string, variant: number): number {
  return hashSeed(seed, task, variant)
}

export type EpisodeSlot = Pick<EpisodeResult, 'task' | 'variant' | 'repetition'>

/** The episode at `offset` in repetitions of the tasks from index `first` up to, but not including, `end`. */
function slotAmong({ tasks, settings }: Plan, first: number, end: number, offset: number): EpisodeSlot {
  const count = end - first
  const perRun = count * (settings.variants ?? 1)
  const inRun = offset % perRun
  return {
    task: tasks[first + (inRun % count)] ?? '',
    variant: settings.variants ? Math.floor(inRun / count) + 1 : null,
    repetition: Math.floor(offset / perRun) + 1,
  }
}

/**
 * A model's nth episode. The task varies fastest and the repetition slowest, so an early stop covers every task.
 * Positions are in episodes' ids and never change, so added tasks come after all that was planned before them: first
 * their share of the repetitions so far, and then further repetitions of all tasks.
 */
export function slotAt(plan: Plan, position: number): EpisodeSlot {
  const variants = plan.settings.variants ?? 1
  const sizes = plan.earlierSizes ?? []
  const index = sizes.findLastIndex(({ tasks, repetitions }) => position >= tasks * variants * repetitions)
  const before = sizes[index] ?? { tasks: 0, repetitions: 0 }
  const tasks = sizes[index + 1]?.tasks ?? plan.tasks.length
  const episodesPerTask = variants * before.repetitions
  if (position >= tasks * episodesPerTask) return slotAmong(plan, 0, tasks, position)
  return slotAmong(plan, before.tasks, tasks, position - before.tasks * episodesPerTask)
}
