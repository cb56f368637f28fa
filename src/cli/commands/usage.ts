import { type Command, Option } from 'commander'
import type { UsageView } from '../../api/ledger.ts'
import { formatUsd, toNano, toUsd } from '../../core/money.ts'
import { print, table } from '../output.ts'
import { getClient } from '../session.ts'
import { noteIfFilling } from './storage.ts'

function totalOf(rows: UsageView[]): UsageView {
  const sum = (of: (row: UsageView) => number): number => rows.reduce((total, row) => total + of(row), 0)
  return {
    group: 'Total',
    calls: sum((row) => row.calls),
    unknownCalls: sum((row) => row.unknownCalls),
    inputTokens: sum((row) => row.inputTokens),
    cachedInputTokens: sum((row) => row.cachedInputTokens),
    outputTokens: sum((row) => row.outputTokens),
    reasoningTokens: sum((row) => row.reasoningTokens),
    costUsd: rows.every((row) => row.costUsd === null) ? null : toUsd(sum((row) => toNano(row.costUsd ?? 0))),
  }
}

function keyName({ key }: UsageView): string {
  return key ? `${key.name}${key.revoked ? ' (revoked)' : ''}` : ''
}

function usageTable(by: string, rows: UsageView[]): string {
  const hasNames = by === 'key'
  const cells = [...rows, totalOf(rows)].map((row) => {
    const counts = [row.calls, row.inputTokens, row.cachedInputTokens, row.outputTokens]
    const formatted = counts.map((count) => count.toLocaleString('en-US'))
    return [row.group, ...(hasNames ? [keyName(row)] : []), ...formatted, formatUsd(row.costUsd), row.unknownCalls]
  })
  const labels = [by.replace(/^./, (letter) => letter.toUpperCase()), ...(hasNames ? ['Name'] : [])]
  const figures = ['>Calls', '>Input tokens', '>Cached', '>Output tokens', '>Cost', '>Calls of unknown cost']
  return table([...labels, ...figures], cells)
}

export function addUsageCommand(program: Command): void {
  const by = new Option('--by <group>', 'what to sum by').choices(['model', 'key', 'day', 'evaluation'])
  program
    .command('usage')
    .description('show calls, tokens and cost')
    .addOption(by.default('model'))
    .option('--since <date>', 'from this day on, in UTC')
    .option('--until <date>', 'before this day')
    .option('--model <id>', 'only this model')
    .option('--key <name>', 'only the key with this name or id')
    .option('--evaluation <id>', 'only this evaluation')
    .action(async (flags: { by: string }) => {
      const path = `/v1/usage?${new URLSearchParams(flags)}`
      const client = await getClient()
      await noteIfFilling(client)
      const data = await client.all<UsageView>(path)
      print({ data }, data.length > 0 ? usageTable(flags.by, data) : 'The ledger has no such calls.')
    })
}
