import { BudgetError, ModelError } from '../core/errors.ts'
import { EPISODES_AT_ONCE, type JobContext, type JobProgress, type JobStep } from '../jobs/job.ts'
import { putBlob } from '../store/blobs.ts'
import type { SuiteDraft, Synthesis, SynthesisInput, TaskDraft } from './draft.ts'
import { moduleSource } from './module-source.ts'
import { finishSynthesis } from './result.ts'
import { nextStage, STAGES, writeStage } from './stages.ts'
import { awaitsTrial, type TaskUpdate, tryTask, writeTask } from './tasks.ts'

/** The blob key of the module as written so far. It is kept even if the job fails or is cancelled. */
export const draftBlobKey = (job: string): string => `jobs/${job}/source`

/** The tasks to work on next. All are written before any is tried, and the originals before their harder versions. */
function nextTasks({ input, draft: { tasks = [] } }: Synthesis): { stage: string; tasks: TaskDraft[] } {
  const toWrite = tasks.filter(({ status }) => status === 'unwritten')
  const queues = [
    { stage: 'tasks', tasks: toWrite.filter(({ harderThan }) => harderThan === undefined) },
    { stage: 'harder tasks', tasks: toWrite },
    { stage: 'trials', tasks: tasks.filter((task) => awaitsTrial(input, task)) },
  ]
  return queues.find((queue) => queue.tasks.length > 0) ?? { stage: 'checking', tasks: [] }
}

/** Each stage counts once, and each task and harder version twice: for being written, and for being tried. */
function synthesisProgress(synthesis: Synthesis): JobProgress {
  const { input, draft } = synthesis
  const total = STAGES.length + 4 * (draft.tasks?.filter((task) => !task.harderThan).length ?? input.tasks)
  const stage = nextStage(synthesis)?.name
  if (stage) return { finished: STAGES.indexOf(stage), total, stage }
  const left = (draft.tasks ?? []).map((task): number => {
    if (task.status === 'unwritten') return task.harderThan ? 2 : 4
    return awaitsTrial(input, task) ? 1 : 0
  })
  return { finished: left.reduce((rest, steps) => rest - steps, total), total, stage: nextTasks(synthesis).stage }
}

/** A spent budget or a model that cannot go on ends the job early, with the tasks that it has. */
async function advanceTasks(synthesis: Synthesis, job: JobContext): Promise<{ draft: SuiteDraft; stopped?: string }> {
  const { draft } = synthesis
  const chosen = nextTasks(synthesis).tasks.slice(0, EPISODES_AT_ONCE)
  function advance(task: TaskDraft): Promise<TaskUpdate> {
    const attempt = task.status === 'unwritten' ? writeTask : tryTask
    return attempt(synthesis, task, job.contextFor(`task/${task.id}`))
  }
  const settled = await Promise.allSettled(chosen.map(advance))
  const errors = settled.flatMap((result): unknown[] => (result.status === 'rejected' ? [result.reason] : []))
  const stops = errors.filter((error) => error instanceof BudgetError || error instanceof ModelError)
  if (stops.length < errors.length) throw errors.find((error) => !stops.some((stop) => stop === error))

  const updates = settled.map((result) => (result.status === 'fulfilled' ? result.value : undefined))
  return {
    stopped: stops[0]?.message,
    draft: {
      ...draft,
      tasks: draft.tasks?.flatMap((task) => updates[chosen.indexOf(task)]?.tasks ?? task),
      repairs: draft.repairs + updates.filter((update) => update?.isRepair).length,
      warnings: [...draft.warnings, ...updates.flatMap((update) => update?.warning ?? [])],
    },
  }
}

/** ToolScale's pipeline. A step is one reply of the author or one episode, for a few tasks in parallel. */
export const synthesisStep: JobStep<SynthesisInput, SuiteDraft> = async (input, state, job) => {
  const before: Synthesis = { input, draft: state ?? { format: 1, repairs: 0, warnings: [] } }
  const context = job.contextFor('setting')
  const { store } = context.host
  const stage = nextStage(before)
  const { draft, stopped } = stage
    ? { draft: await writeStage(before, stage, context), stopped: undefined }
    : await advanceTasks(before, job)
  const synthesis = { input, draft }
  if (draft.schema) await putBlob(store, draftBlobKey(job.id), moduleSource(synthesis))

  const isDone = draft.tasks !== undefined && nextTasks(synthesis).tasks.length === 0
  if (isDone || stopped !== undefined) return { result: await finishSynthesis(store, synthesis, stopped) }
  return { state: draft, progress: synthesisProgress(synthesis) }
}
