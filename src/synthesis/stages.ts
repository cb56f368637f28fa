// The four stages that all tasks build on. The job cannot go on without any of them.
import { z } from 'zod'
import { ApiError, quote } from '../core/errors.ts'
import type { CallContext } from '../models/model.ts'
import { askAuthor, jsonIn, listProblems, MAX_ATTEMPTS, type WritingTask } from './author.ts'
import { HARDER_SUFFIX, newTaskDraft, type SuiteDraft, type SynthesisInput, slugOf, type TaskDraft } from './draft.ts'
import { intentsPrompt, recordsPrompt, schemaPrompt, toolsPrompt } from './prompts.ts'
import { acceptTools } from './validate-code.ts'
import { acceptRecords, acceptSchema } from './validate-data.ts'

export const STAGES = ['schema', 'records', 'tools', 'intents'] as const

type Stage = WritingTask<Partial<SuiteDraft>> & { name: (typeof STAGES)[number] }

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
export function nextStage(input: SynthesisInput, draft: SuiteDraft): Stage | undefined {
  const { domain } = input
  const { schema, records, tools, tasks } = draft
  if (!schema) {
    return { name: 'schema', prompt: schemaPrompt(domain, draft), accept: (reply) => ({ schema: acceptSchema(reply) }) }
  }
  if (!records) {
    const accept: Stage['accept'] = (reply) => ({ records: acceptRecords(reply, schema) })
    return { name: 'records', prompt: recordsPrompt(domain, draft), accept }
  }
  if (!tools) {
    const accept: Stage['accept'] = async (reply) => ({ tools: await acceptTools(reply, input, draft) })
    return { name: 'tools', prompt: toolsPrompt(domain, draft), accept }
  }
  if (tasks) return undefined
  const accept: Stage['accept'] = (reply) => ({ tasks: acceptIntents(reply, input.tasks) })
  return { name: 'intents', prompt: intentsPrompt(domain, draft, input.tasks), accept }
}

export async function writeStage(
  input: SynthesisInput,
  draft: SuiteDraft,
  stage: Stage,
  context: CallContext,
): Promise<SuiteDraft> {
  const result = await askAuthor(input, context, stage, draft.rejection)
  if ('piece' in result) return { ...draft, ...result.piece, rejection: undefined }
  const { rejection } = result
  if (rejection.attempts < MAX_ATTEMPTS) return { ...draft, rejection, repairs: draft.repairs + 1 }
  const message =
    `"${input.model}" could not write the ${stage.name} in ${MAX_ATTEMPTS} attempts. Try a stronger model, or a ` +
    `higher maxOutputTokens if its replies were cut off. The last problem: ${rejection.problem}`
  throw new ApiError(422, 'synthesis_failed', message)
}
