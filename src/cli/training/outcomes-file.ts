import { readText } from '../files.ts'
import { CliError } from '../output.ts'

/** The rows of a JSON array or of JSON Lines, gzipped or not. */
export function readOutcomes(file: string): unknown[] {
  const text = readText(file)
  const parse = (json: string, where: string): unknown[] => {
    try {
      return [JSON.parse(json)].flat()
    } catch {
      throw new CliError(`${where} is not JSON. Use one row a line, or one array of rows.`)
    }
  }
  if (text.trimStart().startsWith('[')) return parse(text, file)
  return text
    .split('\n')
    .flatMap((line, index) => (line.trim() === '' ? [] : parse(line, `Line ${index + 1} of ${file}`)))
}
