import { BudgetError, ModelError } from '../core/errors.ts'
import { playEpisode } from '../episodes/play.ts'
import type { JobContext, JobProgress, JobStep } from '../jobs/job.ts'
import { putBlob } from '../store/blobs.ts'
import type { Draft, SynthesisInput, TaskDraft } from './draft.ts'
import { finish } from './result.ts'
import { nextStage, writeStage } from './setting.ts'
import { sourceOf } from './source.ts'
import { awaitsTrial, type RunEpisode, type TaskUpdate, tryTask, writeTask } from './tasks.ts'

const TASKS_AT_ONCE = 4
const STAGES = ['schema', 'records', 'tools', 'intents']

/** The module as far as it is written, which outlives a job that fails or is cancelled. */
export const draftBlob = (job: string): string => `jobs/${job}/source`

/** The tasks whose turn it is. All are written before any is tried, and the originals before their harder versions. */
function nextTasks(input: SynthesisInput, { tasks = [] }: Draft): { stage: string; tasks: TaskDraft[] } {
  const toWrite = tasks.filter(({ status }) => status === 'unwritten')
  const queues = [
    { stage: 'tasks', tasks: toWrite.filter(({ harderThan }) => harderThan === undefined) },
    { stage: 'harder tasks', tasks: toWrite },
    { stage: 'trials', tasks: tasks.filter((task) => awaitsTrial(input, task)) },
  ]
  return queues.find((queue) => queue.tasks.length > 0) ?? { stage: 'checking', tasks: [] }
}

/** Each stage counts once, and each task and harder version twice: for being written, and for being tried. */
function progressOf(input: SynthesisInput, draft: Draft): JobProgress {
  const total = STAGES.length + 4 * (draft.tasks?.filter((task) => !task.harderThan).length ?? input.tasks)
  const stage = nextStage(input, draft)?.name
  if (stage) return { finished: STAGES.indexOf(stage), total, stage }
  const left = (draft.tasks ?? []).map((task): number => {
    if (task.status === 'unwritten') return task.harderThan ? 2 : 4
    return awaitsTrial(input, task) ? 1 : 0
  })
  return { finished: left.reduce((rest, steps) => rest - steps, total), total, stage: nextTasks(input, draft).stage }
}

/** A spent budget or a model that cannot go on ends the job early, with the tasks that it has. */
async function moveTasks(
  input: SynthesisInput,
  draft: Draft,
  { contextFor }: JobContext,
  play: RunEpisode,
): Promise<{ draft: Draft; stopped?: string }> {
  const chosen = nextTasks(input, draft).tasks.slice(0, TASKS_AT_ONCE)
  function move(task: TaskDraft): Promise<TaskUpdate> {
    const context = contextFor(`task/${task.id}`)
    if (task.status === 'unwritten') return writeTask(input, draft, task, context)
    return tryTask(input, draft, task, { context, play })
  }
  const settled = await Promise.allSettled(chosen.map(move))
  const faults = settled.flatMap((outcome): unknown[] => (outcome.status === 'rejected' ? [outcome.reason] : []))
  const stops = faults.filter((fault) => fault instanceof BudgetError || fault instanceof ModelError)
  if (stops.length < faults.length) throw faults.find((fault) => !stops.some((stop) => stop === fault))

  const moves = settled.map((outcome) => (outcome.status === 'fulfilled' ? outcome.value : undefined))
  return {
    stopped: stops[0]?.message,
    draft: {
      ...draft,
      tasks: draft.tasks?.flatMap((task) => moves[chosen.indexOf(task)]?.tasks ?? task),
      repairs: draft.repairs + moves.filter((made) => made?.isRepair).length,
      warnings: [...draft.warnings, ...moves.flatMap((made) => made?.warning ?? [])],
    },
  }
}

/** ToolScale's pipeline. A step is one reply of the author or one episode, for a few tasks side by side. */
export function createSynthesisStep(play: RunEpisode): JobStep<SynthesisInput, Draft> {
  return async (input, state, services) => {
    const before = state ?? { format: 1, repairs: 0, warnings: [] }
    const context = services.contextFor('setting')
    const { store } = context.host
    const stage = nextStage(input, before)
    const { draft, stopped } = stage
      ? { draft: await writeStage(input, before, stage, context), stopped: undefined }
      : await moveTasks(input, before, services, play)
    if (draft.schema) await putBlob(store, draftBlob(services.id), sourceOf(input, draft))

    const isDone = draft.tasks !== undefined && nextTasks(input, draft).tasks.length === 0
    if (isDone || stopped !== undefined) return { result: await finish(store, input, draft, stopped ?? null) }
    return { state: draft, progress: progressOf(input, draft) }
  }
}

/** The synthesis job, with real episodes for its filter of tasks that no model solves. */
export const synthesisStep = createSynthesisStep(async ({ suite, start, model, maxOutputTokens, context }) => {
  const solver = await context.host.resolve(model)
  const { outcome } = await playEpisode({ suite, start, settings: { maxOutputTokens }, context, model: solver })
  return outcome
})
