import { CliError } from '../output.ts'
import { parseJsonValues } from './json.ts'
import { errorInFile, readText } from './text.ts'

/** An integer too long for a double stays text. As numbers, two such ids could round to one, and be taken for one task. */
function exactNumber(written: string): number | string {
  const value = Number(written)
  return /^-?\d+$/.test(written) && !Number.isSafeInteger(value) ? written : value
}

/** The rows of a JSON array or of JSON Lines, gzipped or not. */
export function readOutcomes(path: string, encoding?: string): unknown[] {
  // Files that were joined have a byte order mark at a line's start. One inside a prompt is part of what was recorded.
  const text = readText(path, encoding).replaceAll('\n\ufeff', '\n')
  if (!text.trim()) throw new CliError(`${path}: It is empty.`)
  try {
    return parseJsonValues(text, exactNumber).flatMap(({ value }) => value)
  } catch (error) {
    throw errorInFile(path, error)
  }
}
