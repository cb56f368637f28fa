// An imported evaluation has no plan to follow, so its conversations are given places as they come.
import { ApiError, quote } from '../../errors.ts'
import { type Plan, settingsSchema } from '../../scoring/plan.ts'
import { getJson, putJson } from '../../store/blobs.ts'
import { evaluationBlobs } from '../../store/evaluations.ts'
import type { Store } from '../../store/store.ts'
import { checkSize } from './planning.ts'
import { requireEvaluation } from './view.ts'

/** Where a conversation stands in its evaluation. */
export interface Seat {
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
export function seat(seats: Seat[], wanted: Seat): { position: number; repetition: number } {
  const peers = seats.filter(({ model, task }) => model === wanted.model && task === wanted.task)
  const earlier = peers.find(({ source }) => source === wanted.source)
  let { repetition } = earlier ?? wanted
  while (!earlier && peers.some((peer) => peer.repetition === repetition)) repetition += 1
  const position = earlier ? seats.indexOf(earlier) : seats.length
  seats[position] = { ...wanted, repetition }
  return { position, repetition }
}

export async function seatsOf(store: Store, id: string, suite: string): Promise<Seat[]> {
  const row = await requireEvaluation(store, id)
  const seating = await getJson<Seating>(store, seatingKey(id))
  if (seating && row.suite === suite) return seating.seats
  const message = `The evaluation ${quote(id)} was not imported for ${quote(suite)}. Leave it out, to make a new one.`
  throw new ApiError(409, 'not_imported', message, 'evaluation')
}

export function saveSeats(store: Store, id: string, seats: Seat[]): Promise<void> {
  return putJson(store, seatingKey(id), { format: 1, seats } satisfies Seating)
}

/** What the evaluation comes to with these conversations in it. */
export function shapeOf(seats: Seat[]): {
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
