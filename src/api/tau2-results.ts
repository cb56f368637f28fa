// Runs of τ²-bench that were made elsewhere, as an evaluation with a report.
import { z } from 'zod'
import type { Played } from '../episodes/episode.ts'
import { importedEpisode } from '../episodes/imported.ts'
import { ApiError, quote } from '../errors.ts'
import { newId, newToken } from '../ids.ts'
import { type Plan, settingsSchema } from '../scoring/plan.ts'
import { getJson, putJson } from '../store/blobs.ts'
import { episodeId, saveEpisodes } from '../store/episodes.ts'
import { evaluationBlobs, insertEvaluation, updateEvaluation } from '../store/evaluations.ts'
import type { Store } from '../store/store.ts'
import { requireDomain } from '../suites/tau2/load.ts'
import { replayFile } from '../suites/tau2/replay.ts'
import { evaluationFields } from './evaluations/create.ts'
import { checkSize } from './evaluations/planning.ts'
import { evaluationSchema, freshView, requireEvaluation, shareSchema } from './evaluations/view.ts'
import { route } from './framework/route.ts'

/** A results file is parsed whole, at several times its size. */
export const FILE_BYTES = 8 * 1024 * 1024
/** Each takes two of the 1,000 queries that a request may make. */
const MOST_CONVERSATIONS = 400

export const fileSchema = z
  .string()
  .describe(
    'The text of a results file of τ²-bench, or of JSONL with one conversation a line. Send a larger one in parts.',
  )

/** Where a conversation stands in its evaluation. */
interface Seat {
  /** The recording's own id, so that sending one again replaces it. */
  source: string
  model: string
  task: string
  repetition: number
  isError: boolean
}

interface Seating {
  format: 1
  seats: Seat[]
}

const seatingKey = (evaluation: string): string => `${evaluationBlobs(evaluation)}imported`

/** Seats a conversation in the repetition of its trial or, if that is taken, in the next free one. Returns its place. */
function seat(seats: Seat[], wanted: Seat): { position: number; repetition: number } {
  const peers = seats.filter(({ model, task }) => model === wanted.model && task === wanted.task)
  const earlier = peers.find(({ source }) => source === wanted.source)
  let { repetition } = earlier ?? wanted
  while (!earlier && peers.some((peer) => peer.repetition === repetition)) repetition += 1
  const position = earlier ? seats.indexOf(earlier) : seats.length
  seats[position] = { ...wanted, repetition }
  return { position, repetition }
}

async function seatsOf(store: Store, id: string, suite: string): Promise<Seat[]> {
  const row = await requireEvaluation(store, id)
  const seating = await getJson<Seating>(store, seatingKey(id))
  if (seating && row.suite === suite) return seating.seats
  const message = `The evaluation ${quote(id)} was not imported for ${quote(suite)}. Leave it out, to make a new one.`
  throw new ApiError(409, 'not_imported', message, 'evaluation')
}

/** What the evaluation comes to with these conversations in it. */
function shapeOf(seats: Seat[]): {
  plan: Plan
  models: string[]
  repetitions: number
  total: number
  finished: number
  errors: number
} {
  const tasks = [...new Set(seats.map(({ task }) => task))]
  const plan: Plan = {
    format: 1,
    settings: settingsSchema.parse({}),
    tasks,
    selection: {},
    pins: {},
    importedFrom: 'τ²-bench',
  }
  const models = [...new Set(seats.map(({ model }) => model))]
  const repetitions = seats.reduce((most, { repetition }) => Math.max(most, repetition), 1)
  checkSize(plan, models, repetitions)
  const errors = seats.filter(({ isError }) => isError).length
  return { plan, models, repetitions, total: seats.length, finished: seats.length, errors }
}

export const importEvaluation = route({
  method: 'post',
  path: '/v1/evaluations/import',
  summary: 'Import recorded τ²-bench conversations as a finished evaluation',
  description: `They are replayed and graded, and no model is called. A request takes at most ${MOST_CONVERSATIONS}.`,
  scopes: ['evaluate'],
  body: z.strictObject({
    suite: z.string().min(1).max(200),
    file: fileSchema,
    evaluation: z
      .string()
      .max(200)
      .optional()
      .describe('An imported evaluation to add them to, one request at a time.'),
    model: z.string().min(1).max(200).optional().describe('What to call the agent, in place of its recorded name.'),
    name: evaluationFields.name.optional(),
    notes: evaluationFields.notes.optional(),
    share: shareSchema.default('full').describe('For a new evaluation.'),
  }),
  maxBodyBytes: FILE_BYTES,
  status: 201,
  response: evaluationSchema,
  async handle({ c, store, caller, body }) {
    const { suite, name, notes, share } = body
    const { domain, version, mode } = await requireDomain(store, suite)
    const id = body.evaluation ?? newId('ev')
    const seats = body.evaluation ? await seatsOf(store, id, suite) : []

    const played = new Map<number, Played & Pick<Seat, 'model' | 'task' | 'repetition'>>()
    for (const replay of replayFile(domain, body.file)) {
      const { id: source, model: recorded, task, trial } = replay.recording
      const episode = importedEpisode(replay, mode)
      const slot = { model: body.model ?? recorded ?? 'unknown', task: task.id, repetition: (trial ?? 0) + 1 }
      const { position, repetition } = seat(seats, { ...slot, source, isError: episode.outcome.status === 'error' })
      played.set(position, { ...episode, ...slot, repetition })
      if (played.size > MOST_CONVERSATIONS) {
        const message = `A request takes ${MOST_CONVERSATIONS} conversations. Send more in parts, with "evaluation".`
        throw new ApiError(413, 'too_many_conversations', message, 'file')
      }
    }

    const { plan, ...shape } = shapeOf(seats)
    const episodes = [...played].map(([position, { outcome, transcript, ...slot }]) => ({
      result: { id: episodeId(id, position, shape.models.indexOf(slot.model)), variant: null, ...slot, ...outcome },
      transcript,
    }))
    if (!body.evaluation) {
      const token = share === 'none' ? null : newToken()
      const row = { id, suite, suiteVersion: version, share, token, key: caller.key?.id, createdAt: Date.now() }
      await insertEvaluation(store, { ...row, ...shape, finished: 0, errors: 0, status: 'done' }, plan)
    }
    // The seats go first: after a failure here, the same request again fills the same ones.
    await putJson(store, seatingKey(id), { format: 1, seats } satisfies Seating)
    await saveEpisodes(store, { evaluation: id, suite }, episodes)
    await updateEvaluation(store, id, { ...shape, name, notes, finishedAt: Date.now() }, plan)
    return freshView(c, id)
  },
})
