// The four stages that all tasks build on. The job cannot go on without any of them.
import { z } from 'zod'
import { ApiError, quote } from '../core/errors.ts'
import type { CallContext } from '../models/model.ts'
import { askAuthor, jsonIn, listProblems, MAX_ATTEMPTS, type WritingTask } from './author.ts'
import { HARDER_SUFFIX, newTaskDraft, type SuiteDraft, type Synthesis, slugOf, type TaskDraft } from './draft.ts'
import { intentsPrompt, RECORDS_PROMPT, SCHEMA_PROMPT, TOOLS_PROMPT } from './prompts.ts'
import { acceptTools } from './validate-code.ts'
import { acceptRecords, acceptSchema } from './validate-data.ts'

export const STAGES = ['schema', 'records', 'tools', 'intents'] as const

type Stage = WritingTask<Partial<SuiteDraft>> & { name: (typeof STAGES)[number] }

const stageOf = (name: Stage['name'], prompt: string, accept: Stage['accept']): Stage => ({ name, prompt, accept })

const intentList = z.array(z.object({ id: z.coerce.string(), intent: z.string().min(1) })).min(1)

function acceptIntents(reply: string, count: number): TaskDraft[] {
  const intents = jsonIn(reply, intentList).slice(0, count)
  const tasks = intents.map(({ id, intent }, index) => newTaskDraft(slugOf(id) || `task-${index + 1}`, intent))
  const ids = tasks.flatMap(({ id }) => [id, id + HARDER_SUFFIX])
  const repeated = ids.find((id, index) => ids.indexOf(id) < index)
  if (repeated) throw listProblems([`Two intents have the id ${quote(repeated)}.`])
  return tasks
}

/** The first piece that the draft lacks. */
export function nextStage(synthesis: Synthesis): Stage | undefined {
  const { schema, records, tools, tasks } = synthesis.draft
  if (!schema) return stageOf('schema', SCHEMA_PROMPT, (reply) => ({ schema: acceptSchema(reply) }))
  if (!records) return stageOf('records', RECORDS_PROMPT, (reply) => ({ records: acceptRecords(reply, schema) }))
  if (!tools) return stageOf('tools', TOOLS_PROMPT, async (reply) => ({ tools: await acceptTools(reply, synthesis) }))
  if (tasks) return undefined
  const count = synthesis.input.tasks
  return stageOf('intents', intentsPrompt(count), (reply) => ({ tasks: acceptIntents(reply, count) }))
}

export async function writeStage(synthesis: Synthesis, stage: Stage, context: CallContext): Promise<SuiteDraft> {
  const { input, draft } = synthesis
  const result = await askAuthor(synthesis, context, stage, draft.rejection)
  if ('piece' in result) return { ...draft, ...result.piece, rejection: undefined }
  const { rejection } = result
  if (rejection.attempts < MAX_ATTEMPTS) return { ...draft, rejection, repairs: draft.repairs + 1 }
  const message =
    `"${input.model}" could not write the ${stage.name} in ${MAX_ATTEMPTS} attempts. Try a stronger model, or a ` +
    `higher maxOutputTokens if its replies were cut off. The last problem: ${rejection.problem}`
  throw new ApiError(422, 'synthesis_failed', message)
}
