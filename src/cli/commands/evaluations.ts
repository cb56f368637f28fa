import { type Command, Option } from 'commander'
import type { EvaluationSummary, EvaluationView } from '../../api/evaluations/view.ts'
import { formatUsd } from '../../core/money.ts'
import { evaluationPath } from '../api-paths.ts'
import { describeEvaluation } from '../evaluation/summary.ts'
import { REPORT_FORMATS, type ReportFlags, writeReport } from '../evaluation/write-report.ts'
import { withReportFlags } from '../flags.ts'
import { print, suggestedCommand, table } from '../output.ts'
import { getClient, listAction, removeAction } from '../session.ts'
import { addImportResultsCommand } from './import-results.ts'

function evaluationTable(evaluations: EvaluationSummary[]): string {
  const rows = evaluations.map(({ id, createdAt, suite, name, status, progress, costUsd }) => {
    const episodes = `${progress.finished}/${progress.total}`
    return [id, createdAt.slice(0, 10), suite, status, episodes, formatUsd(costUsd), name ?? '']
  })
  return table(['Evaluation', 'Date', 'Suite', 'Status', '>Episodes', '>Spent', 'Name'], rows)
}

/** The action of a command that makes one request about an evaluation, with its flags as the body, and shows the result. */
function requestAndShow(method: 'GET' | 'PATCH' | 'POST', subpath = '') {
  return async (id: string, flags: object): Promise<void> => {
    const client = await getClient()
    const body = method === 'GET' ? undefined : flags
    const evaluation = await client.call<EvaluationView>(method, evaluationPath(id) + subpath, body)
    print(evaluation, await describeEvaluation(client, evaluation))
  }
}

export function addEvaluationsCommands(program: Command): void {
  const evaluations = program.command('evaluations').description('list, show, change, cancel and remove evaluations')
  const list = listAction(
    '/v1/evaluations',
    evaluationTable,
    `There are none yet. Start one with \`${suggestedCommand('eval')}\`.`,
  )
  evaluations.command('list', { isDefault: true }).description('list them, newest first').action(list)
  evaluations.command('show <id>').description('show its leaderboard and its link').action(requestAndShow('GET'))

  const change = evaluations.command('change <id>').description('change its name, notes, language or sharing')
  withReportFlags(change, 'what the link shows; none withdraws it').action(requestAndShow('PATCH'))

  const level = new Option('--share <level>', 'what it shows (default: as the last link did, or else summary)')
  evaluations
    .command('share <id>')
    .description('issue a new link in place of the old one')
    .addOption(level.choices(['full', 'summary', 'public']))
    .action(requestAndShow('POST', '/share'))

  evaluations
    .command('cancel <id>')
    .description('stop it, and keep what is finished')
    .action(requestAndShow('POST', '/cancel'))

  evaluations
    .command('remove <id>')
    .description('remove it, with its transcripts and its report')
    .action(removeAction(evaluationPath, 'The ledger keeps its calls.'))

  evaluations
    .command('abort <id>')
    .description('cancel it at once; each call in flight is charged the most that it could cost')
    .action(requestAndShow('POST', '/abort'))

  addImportResultsCommand(evaluations)
}

export function addReportCommand(program: Command): void {
  const detail = new Option('--detail <detail>', 'with or without prompts and transcripts (default: as its link)')
  program
    .command('report <id>')
    .description("write an evaluation's report, or its episodes, to a file")
    .option('--out <file>', 'ending in .html, .md, .csv or .jsonl (default: rostrum-ID.html)')
    .addOption(new Option('--format <format>', "instead of what the file's name implies").choices(REPORT_FORMATS))
    .addOption(detail.choices(['full', 'summary']))
    .action(async (id: string, { out, ...flags }: ReportFlags & { out?: string }) => {
      const file = out ?? `rostrum-${id}.${flags.format === 'markdown' ? 'md' : (flags.format ?? 'html')}`
      const files = await writeReport(await getClient(), id, file, flags)
      print({ files }, `Wrote ${files.join(', ')}`)
    })
}
