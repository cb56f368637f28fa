// Runs of τ²-bench that were made elsewhere, as an evaluation. Conversations get their slots in order of arrival.

import { z } from 'zod'
import { ApiError, quote } from '../core/errors.ts'
import { newId } from '../core/ids.ts'
import { type Plan, settingsSchema } from '../core/plan.ts'
import { MAX_ROWS_PER_REQUEST, resultRowSchema } from '../core/result-row.ts'
import type { FinishedEpisode } from '../episodes/episode.ts'
import { importedEpisode } from '../episodes/imported.ts'
import type { Caller } from '../ledger/keys.ts'
import { getJson, putJson } from '../store/blobs.ts'
import { episodeId, saveEpisodes } from '../store/episodes.ts'
import type { EvaluationRow } from '../store/evaluations.ts'
import { evaluationBlobs, insertEvaluation, updateEvaluation } from '../store/evaluations.ts'
import type { Store } from '../store/store.ts'
import { replayFile } from '../suites/tau2/replay.ts'
import { requireDomain } from '../suites/tau2/storage.ts'
import { requireOwnEvaluation, shareSchema, sharingColumns } from './access.ts'
import { checkSize } from './plan.ts'
import { evaluationFields } from './start.ts'

/** Where a conversation stands in its evaluation. */
interface ImportedSlot {
  /** The recording's own id, so that sending one again replaces it. */
  source: string
  model: string
  task: string
  repetition: number
  isError: boolean
}

interface StoredSlots {
  format: 1
  seats: ImportedSlot[]
}

const slotsKey = (evaluation: string): string => `${evaluationBlobs(evaluation)}imported`

/** Puts a conversation in the repetition of its trial or, if that is taken, in the next free one. Returns its place. */
function assignSlot(slots: ImportedSlot[], wanted: ImportedSlot): { position: number; repetition: number } {
  const peers = slots.filter(({ model, task }) => model === wanted.model && task === wanted.task)
  const earlier = peers.find(({ source }) => source === wanted.source)
  let { repetition } = earlier ?? wanted
  while (!earlier && peers.some((peer) => peer.repetition === repetition)) repetition += 1
  const position = earlier ? slots.indexOf(earlier) : slots.length
  slots[position] = { ...wanted, repetition }
  return { position, repetition }
}

async function readSlots(
  store: Store,
  { id, suite: importedFor }: EvaluationRow,
  suite: string,
): Promise<ImportedSlot[]> {
  const stored = await getJson<StoredSlots>(store, slotsKey(id))
  if (stored && importedFor === suite) return stored.seats
  throw notImportedError(id, suite)
}

export function notImportedError(id: string, suite: string): ApiError {
  const problem = `The evaluation ${quote(id)} was not imported for ${quote(suite)} from results of this kind.`
  return new ApiError(409, 'not_imported', `${problem} Leave it out, to make a new one.`, 'evaluation')
}

type NewImport = Pick<EvaluationRow, 'id' | 'suite' | 'suiteVersion' | 'share' | 'models' | 'repetitions'>

/** Stores an imported evaluation that has no episodes yet. */
export function insertImported(store: Store, caller: Caller, fields: NewImport, plan: Plan): Promise<void> {
  const key = caller.key?.id
  const row = { ...fields, ...sharingColumns(fields.share), key, owner: key, createdAt: Date.now() }
  return insertEvaluation(store, { ...row, total: 0, status: 'done' }, plan)
}

type Counts = Pick<EvaluationRow, 'models' | 'repetitions' | 'total' | 'finished' | 'errors'>

/** The plan and the counts of an evaluation of these conversations. */
function shapeOf(slots: ImportedSlot[]): Counts & { plan: Plan } {
  const tasks = [...new Set(slots.map(({ task }) => task))]
  const settings = settingsSchema.parse({})
  const plan: Plan = { format: 1, settings, tasks, selection: {}, pins: {}, importedFrom: 'τ²-bench' }
  const models = [...new Set(slots.map(({ model }) => model))]
  const repetitions = slots.reduce((most, { repetition }) => Math.max(most, repetition), 1)
  checkSize(plan, models, repetitions)
  const errors = slots.filter(({ isError }) => isError).length
  return { plan, models, repetitions, total: slots.length, finished: slots.length, errors }
}

/** Each takes two of the 1,000 queries that a request may make. */
export const MAX_CONVERSATIONS = 400

export const fileSchema = z
  .string()
  .describe(
    'The text of a results file of τ²-bench, or of JSONL with one conversation a line. Send a larger one in parts.',
  )

export const importSchema = z.strictObject({
  suite: z.string().min(1).max(200).describe('With `rows`, any name for their tasks. With `file`, a τ² suite.'),
  rows: z.array(resultRowSchema).min(1).max(MAX_ROWS_PER_REQUEST).optional(),
  file: fileSchema.optional(),
  evaluation: z.string().max(200).optional().describe('An imported evaluation to add them to, one request at a time.'),
  model: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe('With `file`, what to call the agent, in place of its recorded name.'),
  name: evaluationFields.name.optional(),
  notes: evaluationFields.notes.optional(),
  language: evaluationFields.language.optional(),
  share: shareSchema.default('full').describe('For a new evaluation.'),
})
export type ImportRequest = z.infer<typeof importSchema> & Pick<Plan, 'fromClone'>

/** Replays and grades the conversations of a results file, stores them, and returns their evaluation's id. */
export async function importResults(store: Store, caller: Caller, body: ImportRequest, file: string): Promise<string> {
  const { suite, name, notes, language, share } = body
  const existing = body.evaluation ? await requireOwnEvaluation(store, caller, body.evaluation) : undefined
  const { domain, version, mode } = await requireDomain(store, suite)
  const id = existing?.id ?? newId('ev')
  const slots = existing ? await readSlots(store, existing, suite) : []

  const played = new Map<number, FinishedEpisode & Pick<ImportedSlot, 'model' | 'task' | 'repetition'>>()
  for (const replay of replayFile(domain, file)) {
    const { id: source, model: recorded, task, trial } = replay.recording
    const episode = importedEpisode(replay, mode)
    const slot = { model: body.model ?? recorded ?? 'unknown', task: task.id, repetition: (trial ?? 0) + 1 }
    const { position, repetition } = assignSlot(slots, { ...slot, source, isError: episode.outcome.status === 'error' })
    played.set(position, { ...episode, ...slot, repetition })
    if (played.size > MAX_CONVERSATIONS) {
      const message = `A request takes ${MAX_CONVERSATIONS} conversations. Send more in parts, with "evaluation".`
      throw new ApiError(413, 'too_many_conversations', message, 'file')
    }
  }

  const { plan, ...shape } = shapeOf(slots)
  const episodes = [...played].map(([position, { outcome, transcript, ...slot }]) => ({
    result: { id: episodeId(id, position, shape.models.indexOf(slot.model)), variant: null, ...slot, ...outcome },
    transcript,
  }))
  if (!existing) {
    const { models, repetitions } = shape
    await insertImported(store, caller, { id, suite, suiteVersion: version, share, models, repetitions }, plan)
  }
  // The slots go first: after a failure here, the same request again fills the same ones.
  await putJson(store, slotsKey(id), { format: 1, seats: slots } satisfies StoredSlots)
  await saveEpisodes(store, { evaluation: id, suite }, episodes)
  await updateEvaluation(
    store,
    id,
    { ...shape, name, notes, language, finishedAt: Date.now() },
    { ...plan, fromClone: body.fromClone },
  )
  return id
}
