import { type Command, InvalidArgumentError } from 'commander'
import type { EvaluationView } from '../../api/evaluations/view.ts'
import { LIMITS } from '../../core/limits.ts'
import type { ResultRow } from '../../core/result-row.ts'
import { retry } from '../../core/retry.ts'
import { DOMAINS } from '../../suites/tau2/files.ts'
import { evaluationPath } from '../api-paths.ts'
import { describeEvaluation } from '../evaluation/summary.ts'
import { reportFileName, writeOfflineReport } from '../evaluation/write-report.ts'
import { FIELDS, type NamedColumns } from '../files/results/columns.ts'
import type { ResultFileOptions } from '../files/results/read.ts'
import { readConversationBatches } from '../files/tau2.ts'
import { encodingOption, withReportFlags } from '../flags.ts'
import { CliError, print } from '../output.ts'
import { callApi, getClient } from '../session.ts'

interface ImportFlags extends ResultFileOptions {
  name?: string
  notes?: string
  language?: string
  share?: string
  out?: string
}

/** The part of a request that holds results. */
type Batch = { file: string; model: string | undefined } | { rows: ResultRow[] }

const TABLE_FILE = /\.(csv|tsv|xlsx|parquet)(\.gz)?$/i

function namedColumn(text: string, earlier: NamedColumns = {}): NamedColumns {
  const field = FIELDS.find((name) => text.startsWith(`${name}=`))
  if (!field) throw new InvalidArgumentError(`Use FIELD=HEADING, where FIELD is one of: ${FIELDS.join(', ')}.`)
  return { ...earlier, [field]: text.slice(field.length + 1) }
}

/** Under the name of a τ² suite, JSON holds conversations. */
function holdsConversations(suite: string, paths: string[]): boolean {
  return DOMAINS.some((domain) => suite.startsWith(`tau2-${domain}`)) && !paths.some((path) => TABLE_FILE.test(path))
}

async function conversationBatches(paths: string[], { model, encoding }: ResultFileOptions): Promise<Batch[]> {
  const files: string[] = []
  for (const path of paths) files.push(...(await readConversationBatches(path, encoding)))
  return files.map((file) => ({ file, model }))
}

async function rowBatches(paths: string[], options: ResultFileOptions): Promise<Batch[]> {
  // Loaded here, because their schema would slow the start of every other command.
  const { readResultFiles } = await import('../files/results/read.ts')
  const { MAX_ROWS_PER_REQUEST } = await import('../../core/result-row.ts')
  const batches: { rows: ResultRow[] }[] = []
  let room = 0
  for (const row of await readResultFiles(paths, options)) {
    const bytes = Buffer.byteLength(JSON.stringify(row))
    if (bytes > room || batches.at(-1)?.rows.length === MAX_ROWS_PER_REQUEST) {
      batches.push({ rows: [] })
      room = LIMITS.resultsBytes / 2
    }
    batches.at(-1)?.rows.push(row)
    room -= bytes
  }
  return batches
}

/** A busy server may close an idle connection just as it is reused. Adding a batch twice is harmless, so it is sent again. */
function sendBatch(body: object, evaluation: string | undefined): Promise<EvaluationView> {
  const shouldRetry = (error: unknown): boolean =>
    evaluation !== undefined && error instanceof CliError && error.code === 'unreachable'
  const send = (): Promise<EvaluationView> => callApi('POST', '/v1/evaluations/import', { ...body, evaluation })
  return retry(send, { shouldRetry, waitsMs: [100, 1000] })
}

/** If a batch is refused, an evaluation that this made is removed, so that none is left half full. */
async function sendBatches(batches: Batch[], fields: object, into: string | undefined): Promise<EvaluationView> {
  let evaluation: EvaluationView | undefined
  try {
    for (const batch of batches) evaluation = await sendBatch({ ...fields, ...batch }, evaluation?.id ?? into)
  } catch (error) {
    if (evaluation && !into) await callApi('DELETE', evaluationPath(evaluation.id)).catch(() => undefined)
    throw error
  }
  if (!evaluation) throw new CliError('The files hold no results.')
  return evaluation
}

async function importResults(suite: string, paths: string[], flags: ImportFlags): Promise<void> {
  const { into, out, name, notes, language, share } = flags
  const readBatches = holdsConversations(suite, paths) ? conversationBatches : rowBatches
  const evaluation = await sendBatches(await readBatches(paths, flags), { suite, name, notes, language, share }, into)
  const client = await getClient()
  print(evaluation, await describeEvaluation(client, evaluation))
  await writeOfflineReport(client, evaluation, out)
}

export function addImportResultsCommand(evaluations: Command): void {
  const importing = evaluations
    .command('import')
    .description("make an evaluation, with a report, from rows of results or from τ²-bench's results files")
    .argument('<suite>', 'a name for these tasks, or for conversations their τ² suite, such as tau2-airline')
    .argument(
      '<file...>',
      'rows of task, model and passed, and optionally repetition, costUsd, latencyMs, prompt, answer',
    )
    .option('--into <evaluation>', 'add to one that was imported before')
    .option('--model <name>', 'what to call the agent (default: its recorded name)')
    .option('--column <field=heading>', 'the column that holds a field, such as passed=is_ok; repeatable', namedColumn)
    .option('--sheet <name>', "which of a workbook's sheets")
  withReportFlags(importing)
    .option('--out <file>', 'also write the report here: .html, .md, .csv or .jsonl', reportFileName)
    .addOption(encodingOption())
    .action(importResults)
}
