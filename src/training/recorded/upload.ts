// Reads a request to train as it arrives, and stores its table of outcomes a shard at a time.
import { z } from 'zod'
import { ApiError } from '../../core/errors.ts'
import { fingerprint } from '../../core/hash.ts'
import { LIMITS } from '../../core/limits.ts'
import { toNano } from '../../core/money.ts'
import { usdSchema } from '../../core/preferences.ts'
import { parse } from '../../core/validation.ts'
import { measurePrompt } from '../../models/tokens.ts'
import { viewOf } from '../../routing/router/features.ts'
import { conversationFields, toChatRequest } from '../../routing/router/preview.ts'
import { hashAnswer } from '../../scoring/savings/outcomes.ts'
import type { Store } from '../../store/store.ts'
import type { TableSize, TrainingRef } from '../types.ts'
import { streamRows } from './stream-rows.ts'
import { addShard, EMPTY_TABLE, type OutcomeRow } from './table.ts'

const SHARD_LENGTH = 1_000_000
const MAX_OTHER_FIELDS_LENGTH = 256 * 1024
const MAX_MODELS = 1000
const MAX_ANSWER_LENGTH = 500_000

const label = z.union([z.string(), z.number()]).optional()

export const rowSchema = z
  .strictObject({
    prompt: z.string().optional(),
    ...conversationFields,
    outcomes: z.record(
      z.string().max(200),
      z.strictObject({
        correct: z.boolean(),
        costUsd: usdSchema.nullish(),
        latencyMs: z.number().min(0).max(1e9).nullish(),
        answer: z
          .string()
          .max(MAX_ANSWER_LENGTH)
          .nullish()
          .describe(
            'Its final answer, for a cascade. Equal texts agree, and null or an empty one agrees with nothing.',
          ),
        verified: z.boolean().nullish().describe('Whether your own check accepted it, for a cascade.'),
      }),
    ),
    id: label.describe('Rows with one id and source are draws of one task. A router never sees it.'),
    source: label.describe('Where the row comes from. A router never sees it.'),
  })
  .refine(({ prompt, messages }) => (prompt === undefined) !== !messages, 'give either "prompt" or "messages"')

export interface TableUpload {
  /** The body, with its table left empty. */
  otherFields: unknown
  size: TableSize
  /** The models that the table names. Outcomes are numbered by these, since the router's may come later in the body. */
  columns: string[]
}

function tooLargeError(): ApiError {
  const message = `The table may hold ${LIMITS.uploadBytes / 2 ** 20} MB, and the other fields ${MAX_OTHER_FIELDS_LENGTH / 1024} KB. Send fewer rows.`
  return new ApiError(413, 'too_large', message)
}

/** Hono's `bodyLimit` is not used, because it buffers a body that declares no length. */
async function* limitedChunks({ body, headers }: Request): AsyncGenerator<Uint8Array> {
  if (Number(headers.get('content-length')) > LIMITS.uploadBytes) throw tooLargeError()
  let bytes = 0
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    bytes += chunk.byteLength
    if (bytes > LIMITS.uploadBytes) throw tooLargeError()
    yield chunk
  }
}

function parseRow(row: unknown, index: number): z.infer<typeof rowSchema> {
  const where = `outcomes[${index}]`
  try {
    return parse(rowSchema, row, 'It')
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    const param = error.param ? `${where}.${error.param}` : where
    throw new ApiError(error.status, error.code, `The row ${where} is wrong. ${error.message}`, param)
  }
}

function columnOf(columns: Map<string, number>, id: string): number {
  const column = columns.get(id) ?? columns.size
  if (column === MAX_MODELS) {
    const message = `A table may name ${MAX_MODELS} models. Leave out those that the router does not have.`
    throw new ApiError(400, 'invalid_value', message, 'outcomes')
  }
  columns.set(id, column)
  return column
}

function toOutcomeRow(given: z.infer<typeof rowSchema>, columns: Map<string, number>): OutcomeRow {
  const request = toChatRequest(given, given.prompt)
  const view = viewOf(request)
  const outcomes = Object.entries(given.outcomes).map(([id, { correct, costUsd, latencyMs, answer, verified }]) => {
    const cost = typeof costUsd === 'number' ? toNano(costUsd) : null
    const evidence = { answer: hashAnswer(answer), verified: verified ?? undefined }
    return { model: columnOf(columns, id), passed: correct, cost, latencyMs: latencyMs ?? null, ...evidence }
  })
  const task =
    given.id === undefined ? [] : [fingerprint(JSON.stringify([`${given.source ?? ''}`, `${given.id}`, 'row']))]
  const inputTokens = measurePrompt(request).likely
  return { fingerprints: [fingerprint(view.request), ...task], view, inputTokens, outcomes }
}

export async function readUpload(store: Store, at: TrainingRef, request: Request): Promise<TableUpload> {
  const columns = new Map<string, number>()
  const shard: OutcomeRow[] = []
  let [size, shardLength, index] = [EMPTY_TABLE, 0, 0]
  const otherFields = await streamRows(limitedChunks(request), async (given) => {
    const row = toOutcomeRow(parseRow(given, index++), columns)
    if (row.outcomes.length > 0) shard.push(row)
    shardLength += JSON.stringify(row).length
    if (shardLength < SHARD_LENGTH) return
    size = await addShard(store, at, size, shard.splice(0))
    shardLength = 0
  })
  if (JSON.stringify(otherFields).length > MAX_OTHER_FIELDS_LENGTH) throw tooLargeError()
  return { otherFields, columns: [...columns.keys()], size: await addShard(store, at, size, shard) }
}
