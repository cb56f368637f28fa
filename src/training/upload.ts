// Reads a request to train as it arrives, and stores its table of outcomes a shard at a time.
import { z } from 'zod'
import { ApiError } from '../core/errors.ts'
import { fingerprint } from '../core/hash.ts'
import { LIMITS } from '../core/limits.ts'
import { toNano } from '../core/money.ts'
import { usdSchema } from '../core/preferences.ts'
import { parse, parseJson } from '../core/validation.ts'
import { measurePrompt } from '../models/tokens.ts'
import { viewOf } from '../routing/router/features.ts'
import { conversationFields, requestOf } from '../routing/router/request.ts'
import type { Store } from '../store/store.ts'
import { RowSplitter } from './row-splitter.ts'
import type { Stock } from './run.ts'
import { addShard, emptyStock, type OutcomeRow, type RunLocation } from './table.ts'

const SHARD_LENGTH = 1_000_000
const MAX_BESIDE_TABLE = 256 * 1024
const MAX_MODELS = 1000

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
      }),
    ),
    id: label.describe('Rows with one id and source are draws of one task. A router never sees it.'),
    source: label.describe('Where the row comes from. A router never sees it.'),
  })
  .refine(({ prompt, messages }) => (prompt === undefined) !== !messages, 'give either "prompt" or "messages"')

export interface Upload {
  /** The body, with its table left empty. */
  rest: unknown
  stock: Stock
  /** The models that it names, by which its outcomes are numbered. The router's may come later in the body. */
  columns: string[]
}

function tooLarge(): ApiError {
  const message = `The table may hold ${LIMITS.uploadBytes / 2 ** 20} MB, and the other fields ${MAX_BESIDE_TABLE / 1024} KB. Send fewer rows.`
  return new ApiError(413, 'too_large', message)
}

async function* piecesOf({ body, headers }: Request): AsyncGenerator<string> {
  if (Number(headers.get('content-length')) > LIMITS.uploadBytes) throw tooLarge()
  const decoder = new TextDecoder()
  let bytes = 0
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    bytes += chunk.byteLength
    if (bytes > LIMITS.uploadBytes) throw tooLarge()
    yield decoder.decode(chunk, { stream: true })
  }
}

function parseRow(text: string, index: number): z.infer<typeof rowSchema> {
  const where = `outcomes[${index}]`
  try {
    return parse(rowSchema, parseJson(text, 'It'), 'It')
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

function rowOf(given: z.infer<typeof rowSchema>, columns: Map<string, number>): OutcomeRow {
  const request = requestOf(given, given.prompt)
  const view = viewOf(request)
  const outcomes = Object.entries(given.outcomes).map(([id, { correct, costUsd, latencyMs }]) => {
    const cost = typeof costUsd === 'number' ? toNano(costUsd) : null
    return { model: columnOf(columns, id), passed: correct, cost, latencyMs: latencyMs ?? null }
  })
  const task =
    given.id === undefined ? [] : [fingerprint(JSON.stringify([`${given.source ?? ''}`, `${given.id}`, 'row']))]
  return {
    fingerprints: [fingerprint(view.request), ...task],
    view,
    inputTokens: measurePrompt(request).likely,
    outcomes,
  }
}

export async function readUpload(store: Store, run: RunLocation, request: Request): Promise<Upload> {
  const splitter = new RowSplitter('outcomes')
  const columns = new Map<string, number>()
  let stock = emptyStock({ candidates: [] })
  let shard = { rows: [] as OutcomeRow[], length: 0 }
  let index = 0

  for await (const piece of piecesOf(request)) {
    for (const text of splitter.push(piece)) {
      const row = rowOf(parseRow(text, index++), columns)
      if (row.outcomes.length > 0) shard.rows.push(row)
      shard.length += text.length
      if (shard.length < SHARD_LENGTH) continue
      stock = await addShard(store, run, stock, shard.rows)
      shard = { rows: [], length: 0 }
    }
    if (splitter.rest.length > MAX_BESIDE_TABLE) throw tooLarge()
  }
  const rest = parseJson(splitter.rest.trim() || '{}')
  return { rest, columns: [...columns.keys()], stock: await addShard(store, run, stock, shard.rows) }
}
