import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import { ApiError, quote } from '../../core/errors.ts'
import type { CompareOptions, EvaluationComparison } from '../../evaluations/compare/schema.ts'
import type { Side } from '../../evaluations/compare/side.ts'
import { evaluationPath } from '../api-paths.ts'
import { renderComment } from '../compare/comment.ts'
import { saveFile } from '../files/save.ts'
import { CliError, print } from '../output.ts'
import { callApi, getClient } from '../session.ts'

const EXIT_WORSE = 1
/** As for `eval`: there are too few results to judge by. */
const EXIT_INCOMPLETE = 3

/** A mistyped path must not start a server, so only what looks like an id is taken for one. */
function isId(source: string): boolean {
  if (existsSync(source)) return false
  if (/^ev_\w+$/.test(source)) return true
  throw new CliError(`There is no file ${quote(source)}. Give an exported .jsonl, or an evaluation's id: "ev_…".`)
}

async function readSide(source: string): Promise<Side> {
  // Loaded here, like the comparison, because their schemas would slow the start of every other command.
  const { readExport, readExportFile } = await import('../compare/read-export.ts')
  if (!isId(source)) return readExportFile(source)
  const { body } = await (await getClient()).send('GET', `${evaluationPath(source)}/episodes?format=jsonl`)
  return body ? readExport(body) : { provenance: undefined, episodes: [] }
}

async function compare(base: string, head: string, options: CompareOptions): Promise<EvaluationComparison> {
  if ([base, head].map(isId).every(Boolean)) {
    const query = new URLSearchParams({ base })
    for (const [name, value] of Object.entries(options)) query.set(name, String(value))
    return callApi('GET', `${evaluationPath(head)}/compare?${query}`)
  }
  const { compareSides } = await import('../../evaluations/compare/compare.ts')
  try {
    return compareSides(await readSide(base), await readSide(head), options)
  } catch (error) {
    throw error instanceof ApiError ? new CliError(error.message, error.code) : error
  }
}

export function addCompareCommand(program: Command): void {
  program
    .command('compare')
    .description('compare two evaluations task by task, and exit with 1 on a drop beyond noise')
    .argument('<base>', "the earlier one: an evaluation's id, or an exported .jsonl")
    .argument('<head>', 'the one to check, in either form')
    .option('--base-model <name>', 'take only this model of the base')
    .option('--head-model <name>', 'take only this model of the head')
    .option('--subset', 'the two have different tasks on purpose: judge by those that they share')
    .option('--out <file>', 'also write the Markdown here')
    .addHelpText('after', '\nExit status: 0 no drop, 1 a drop, 2 it could not run, 3 too few results to tell.')
    .action(async (base: string, head: string, { out, ...options }: CompareOptions & { out?: string }) => {
      const comparison = await compare(base, head, options)
      const comment = renderComment(comparison)
      if (out) await saveFile(out, `${comment}\n`)
      print(comparison, comment)
      if (comparison.data.some(({ verdict }) => verdict === 'worse')) process.exitCode = EXIT_WORSE
      else if (comparison.problems.length > 0) process.exitCode = EXIT_INCOMPLETE
    })
}
