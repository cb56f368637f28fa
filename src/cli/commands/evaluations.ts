import { type Command, Option } from 'commander'
import type { EvaluationSummary, EvaluationView } from '../../api/evaluations/view.ts'
import { formatUsd } from '../../core/money.ts'
import { describeEvaluation } from '../evaluation/summary.ts'
import { withReportFlags } from '../flags.ts'
import { PROGRAM, print, table } from '../output.ts'
import { withClient } from '../session.ts'

const pathOf = (id: string, rest = ''): string => `/v1/evaluations/${encodeURIComponent(id)}${rest}`

function listEvaluations(_flags: object, command: Command): Promise<void> {
  return withClient(command, async (client) => {
    const data = await client.all<EvaluationSummary>('/v1/evaluations')
    const rows = data.map(({ id, createdAt, suite, name, status, progress, costUsd }) => {
      return [
        id,
        createdAt.slice(0, 10),
        suite,
        status,
        `${progress.finished}/${progress.total}`,
        formatUsd(costUsd),
        name ?? '',
      ]
    })
    const headings = ['Evaluation', 'Date', 'Suite', 'Status', '>Episodes', '>Spent', 'Name']
    print(
      command,
      { data },
      data.length > 0 ? table(headings, rows) : `There are none yet. Start one with \`${PROGRAM} eval\`.`,
    )
  })
}

/** Makes one request that answers with the evaluation, and shows that. */
function showAfter(command: Command, method: string, path: string, body?: object): Promise<void> {
  return withClient(command, async (client) => {
    const evaluation = await client.call<EvaluationView>(method, path, body)
    print(command, evaluation, await describeEvaluation(client, evaluation))
  })
}

export function addEvaluationsCommands(program: Command): void {
  const evaluations = program.command('evaluations').description('list, show, change, cancel and remove evaluations')
  evaluations.command('list', { isDefault: true }).description('list them, newest first').action(listEvaluations)

  evaluations
    .command('show <id>')
    .description('show its leaderboard and its link')
    .action((id: string, _flags: object, command: Command) => showAfter(command, 'GET', pathOf(id)))

  const change = evaluations.command('change <id>').description('change its name, notes or sharing')
  withReportFlags(change, 'what the link shows; none withdraws it').action(
    (id: string, flags: object, command: Command) => showAfter(command, 'PATCH', pathOf(id), flags),
  )

  evaluations
    .command('share <id>')
    .description('issue a new link in place of the old one')
    .addOption(
      new Option('--share <level>', 'what it shows (default: as the last link did, or else summary)').choices([
        'full',
        'summary',
      ]),
    )
    .action((id: string, flags: object, command: Command) => showAfter(command, 'POST', pathOf(id, '/share'), flags))

  evaluations
    .command('cancel <id>')
    .description('stop it, and keep what is finished')
    .action((id: string, _flags: object, command: Command) => showAfter(command, 'POST', pathOf(id, '/cancel')))

  evaluations
    .command('remove <id>')
    .description('remove it, with its transcripts and its report')
    .action(async (id: string, _flags: object, command: Command) => {
      await withClient(command, (client) => client.call('DELETE', pathOf(id)))
      print(command, { id, removed: true }, `Removed ${id}. The ledger keeps its calls.`)
    })
}
