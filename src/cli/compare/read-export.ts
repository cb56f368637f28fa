// Reads an exported .jsonl as one side of a comparison. It is streamed, since transcripts can make it gigabytes long.

import { createReadStream } from 'node:fs'
import { pipeline } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { z } from 'zod'
import { messageOf, quote } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { toNano } from '../../core/money.ts'
import { provenanceSchema, type Side } from '../../evaluations/compare/side.ts'
import { errorInFile } from '../files/text.ts'
import { CliError } from '../output.ts'

const MAX_LINE_LENGTH = 200_000_000

const REMEDY =
  'Give a file from `rostrum report ID --out FILE.jsonl`. Rows from another harness go through `evaluations import`.'

const lineSchema = z.object({
  model: z.string(),
  task: z.string(),
  variant: z.int().nullable(),
  repetition: z.int(),
  status: z.enum(['passed', 'failed', 'error']),
  costUsd: z.number().min(0).nullable(),
  evaluation: provenanceSchema.optional(),
})

async function* linesOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder()
  let unfinished = ''
  for await (const chunk of chunks) {
    const [first = '', ...rest] = decoder.decode(chunk, { stream: true }).split('\n')
    unfinished += first
    if (unfinished.length > MAX_LINE_LENGTH)
      throw new CliError(`A line has over ${MAX_LINE_LENGTH} characters. ${REMEDY}`)
    for (const line of rest) {
      yield unfinished
      unfinished = line
    }
  }
  yield unfinished
}

function parseLine(line: string, number: number): z.infer<typeof lineSchema> {
  try {
    return lineSchema.parse(JSON.parse(line))
  } catch (error) {
    const field = error instanceof z.ZodError ? error.issues[0]?.path.join('.') : undefined
    const cause = field ? `its ${quote(field)} is missing or wrong` : 'it is not a whole JSON object'
    throw new CliError(`Line ${number} is not an exported episode: ${cause}. ${REMEDY}`)
  }
}

export async function readExport(chunks: AsyncIterable<Uint8Array>): Promise<Side> {
  const side: Side = { provenance: undefined, episodes: [] }
  const seen = new Set<string>()
  let number = 0
  for await (const line of linesOf(chunks)) {
    number += 1
    if (line.trim() === '') continue
    const { evaluation, costUsd, ...episode } = parseLine(line, number)
    if (seen.size === 0) side.provenance = evaluation
    const key = JSON.stringify([episode.model, episode.task, episode.variant, episode.repetition])
    if (seen.has(key) || evaluation?.id !== side.provenance?.id) {
      throw new CliError(`Line ${number} repeats an episode, or is of another evaluation. Give a single export.`)
    }
    if (seen.add(key).size > LIMITS.episodesPerEvaluation) {
      throw new CliError(`It has over ${LIMITS.episodesPerEvaluation} episodes, which no evaluation has. ${REMEDY}`)
    }
    side.episodes.push({ ...episode, cost: costUsd === null ? null : toNano(costUsd), latencyMs: 0 })
  }
  return side
}

export async function readExportFile(path: string): Promise<Side> {
  const file = createReadStream(path)
  try {
    // A failure of either stream reaches the reader of the last, so the callback has nothing to do.
    return await readExport(path.endsWith('.gz') ? pipeline(file, createGunzip(), () => undefined) : file)
  } catch (error) {
    throw errorInFile(
      path,
      error instanceof CliError ? error : new CliError(`It cannot be read (${messageOf(error)}).`),
    )
  }
}
