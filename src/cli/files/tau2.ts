import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf } from '../../core/errors.ts'
import { checkoutPathOf, DOMAIN_FILES, DOMAINS, type DomainName } from '../../suites/tau2/files.ts'
import { CliError } from '../output.ts'
import { readText } from './text.ts'

/** Well within what a request takes, in bytes and in conversations. */
const MAX_BATCH_LENGTH = 2_000_000
const MAX_BATCH_LINES = 200

function readDomain(root: string, domain: DomainName, encoding?: string): Record<string, string> {
  const { required, optional } = DOMAIN_FILES[domain]
  const pathOf = (name: string): string => join(root, checkoutPathOf(domain, name))
  const absent = required.find((name) => !existsSync(pathOf(name)))
  if (absent) throw new CliError(`${pathOf(absent)} is missing. Use a whole checkout of τ²-bench 1.0.1.`)
  const texts = [...required, ...optional.filter((name) => existsSync(pathOf(name)))].map((name) => {
    const text = readText(pathOf(name), encoding)
    // Indentation is half of these files, and JSON has no line break inside a string.
    return [name, name.endsWith('.json') ? text.replace(/\n\s+/g, '\n') : text]
  })
  return Object.fromEntries(texts)
}

/** The files of each domain in a checkout, which may also be named by its `data` folder or the one below. */
export function readCheckout(
  checkout: string,
  encoding?: string,
): { domain: DomainName; files: Record<string, string> }[] {
  for (const root of ['data/tau2', 'tau2', '.'].map((folder) => join(checkout, folder))) {
    const domains = DOMAINS.filter((domain) => existsSync(join(root, 'domains', domain)))
    if (domains.length > 0) return domains.map((domain) => ({ domain, files: readDomain(root, domain, encoding) }))
  }
  const remedy = 'Give the folder of a clone of https://github.com/sierra-research/tau2-bench.'
  throw new CliError(`${checkout} has no data/tau2/domains with ${DOMAINS.join(', ')}. ${remedy}`)
}

/** A file of conversations as JSONL, in batches that each fit a request. */
export async function readConversationBatches(path: string, encoding?: string): Promise<string[]> {
  const text = readText(path, encoding)
  const { toJsonLines: toLines } = await import('../../suites/tau2/results-file.ts')
  const batches: { start: number; length: number; lines: string[] }[] = []
  try {
    for (const [index, line] of toLines(text).entries()) {
      const last = batches.at(-1)
      const fits = last && last.lines.length < MAX_BATCH_LINES && last.length + line.length <= MAX_BATCH_LENGTH
      if (fits || (last && line.trim() === '')) {
        last.lines.push(line)
        last.length += line.length
      } else batches.push({ start: index, length: line.length, lines: [line] })
    }
  } catch (error) {
    throw new CliError(`${path}: ${messageOf(error)}`)
  }
  // Blank lines stand in for the earlier batches, so that the server names a line by its number in the whole file.
  return batches.map(({ start, lines }) => '\n'.repeat(start) + lines.join('\n'))
}
