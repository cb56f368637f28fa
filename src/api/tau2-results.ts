// Runs of τ²-bench that were made elsewhere, as an evaluation with a report.

import { z } from 'zod'
import type { Played } from '../episodes/episode.ts'
import { importedEpisode } from '../episodes/imported.ts'
import { ApiError } from '../errors.ts'
import { newId } from '../ids.ts'
import { episodeId, saveEpisodes } from '../store/episodes.ts'
import { insertEvaluation, updateEvaluation } from '../store/evaluations.ts'
import { requireDomain } from '../suites/tau2/load.ts'
import { replayFile } from '../suites/tau2/replay.ts'
import { evaluationFields } from './evaluations/create.ts'
import { requireOwnEvaluation } from './evaluations/ownership.ts'
import { type Seat, saveSeats, seat, seatsOf, shapeOf } from './evaluations/seating.ts'
import { sharingAt } from './evaluations/sharing.ts'
import { evaluationSchema, freshView, shareSchema } from './evaluations/view.ts'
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
    if (body.evaluation) await requireOwnEvaluation(store, caller, body.evaluation)
    const { domain, version, mode } = await requireDomain(store, suite)
    const id = body.evaluation || newId('ev')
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
      const key = caller.key?.id
      const row = { id, suite, suiteVersion: version, ...sharingAt(share), key, owner: key, createdAt: Date.now() }
      await insertEvaluation(store, { ...row, ...shape, finished: 0, errors: 0, status: 'done' }, plan)
    }
    // The seats go first: after a failure here, the same request again fills the same ones.
    await saveSeats(store, id, seats)
    await saveEpisodes(store, { evaluation: id, suite }, episodes)
    await updateEvaluation(store, id, { ...shape, name, notes, finishedAt: Date.now() }, plan)
    return freshView(c, id)
  },
})
