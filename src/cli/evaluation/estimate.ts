// The estimate that `eval` and `extend` print before they spend, and the question that may follow it.

import { createInterface } from 'node:readline'
import type { Command } from 'commander'
import { groupBy } from '../../core/group-by.ts'
import { formatUsd } from '../../core/money.ts'
import type { Estimate, ModelEstimate } from '../../evaluations/estimate/estimate.ts'
import { sum } from '../../scoring/statistics.ts'
import type { Client } from '../client.ts'
import { EXIT_INTERRUPTED } from '../interrupts.ts'
import { CliError, count, note, print } from '../output.ts'
import { reusedLines } from './provenance.ts'

const ASK_ABOVE_USD = 5

export interface SpendingFlags {
  dryRun?: boolean
  yes?: boolean
  run?: string
}

export function withSpendingFlags(command: Command): Command {
  return command
    .option('--dry-run', 'print the estimate, and stop there')
    .option('-y, --yes', `do not ask, even with no budget and an estimate above $${ASK_ABOVE_USD}`)
}

const BASES = { free: 'free', episodes: 'from earlier episodes', reference: 'from reference solutions and prices' }

function formatRange(range: Estimate['estimateUsd']): string {
  if (!range) return 'an unknown cost'
  const [low, high] = range.map(formatUsd)
  return low === high ? `${low}` : `${low} to ${high}`
}

function describeCost({ estimateUsd, basis, reason }: ModelEstimate): string {
  if (basis === null) return `unknown, because ${reason}`
  return `${basis === 'free' ? '' : `${formatRange(estimateUsd)}, `}${BASES[basis]}`
}

/** Models that are unknown for one reason share a line. */
function modelLines(models: ModelEstimate[]): string[] {
  const groups = [...groupBy(models, ({ model, reason }) => reason ?? model).values()]
  return groups.map(
    (group) => `  ${group.map(({ model }) => model).join(', ')}: ${describeCost(group[0] as ModelEstimate)}`,
  )
}

function describeEstimate({ episodes, estimateUsd, models, budgetUsd, reused }: Estimate): string {
  const isFree = models.every(({ basis }) => basis === 'free')
  const mayStop = budgetUsd !== null && estimateUsd !== null && estimateUsd[1] > budgetUsd
  return [
    ...reusedLines(reused, 'Reusing', true),
    `Estimate: ${formatRange(estimateUsd)} for ${count(episodes, 'episode')}.`,
    ...(isFree ? [] : modelLines(models)),
    ...(mayStop ? [`The budget of ${formatUsd(budgetUsd)} may stop it early.`] : []),
  ].join('\n')
}

/** What the user types. The end of input is an empty answer, and Ctrl-C is undefined. */
function ask(question: string): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  const answer = new Promise<string | undefined>((resolve) => {
    terminal.on('SIGINT', () => resolve(undefined))
    terminal.on('close', () => resolve(''))
    terminal.question(question, resolve)
  })
  return answer.finally(() => terminal.close())
}

/** Undefined from a deployed server that is older than this command line, and has no dry run. */
function fetchEstimate(client: Client, path: string, request: object): Promise<Estimate | undefined> {
  return client.call<Estimate>('POST', path, { ...request, dryRun: true }).catch((error: unknown) => {
    if (error instanceof CliError && error.code === 'unknown_field' && error.message.includes('"dryRun"'))
      return undefined
    throw error
  })
}

/** Prints the estimate for a request, and says whether to send it. Throws if the user declines. */
export async function confirmSpending(
  client: Client,
  path: string,
  request: object,
  flags: SpendingFlags,
): Promise<boolean> {
  const estimate = await fetchEstimate(client, path, request)
  if (flags.dryRun) {
    if (!estimate) throw new CliError('This server is too old to estimate a cost. Upgrade it, or drop --dry-run.')
    print(estimate, describeEstimate(estimate))
    return false
  }
  if (!estimate) return true
  note(describeEstimate(estimate))
  // A model of unknown cost must not hide what the others are known to cost.
  const high = sum(estimate.models.map(({ estimateUsd }) => estimateUsd?.[1] ?? 0))
  const hasTerminal = process.stdin.isTTY && process.stderr.isTTY
  // Nothing bounds what a program that has never run here may cost.
  const mayBeDear = high > ASK_ABOVE_USD || (flags.run !== undefined && estimate.estimateUsd === null)
  if (flags.yes || !hasTerminal || estimate.budgetUsd !== null || !mayBeDear) return true

  const answer = await ask(`It may cost more than $${ASK_ABOVE_USD}, and has no budget. Go on? [y/N] `)
  if (answer === undefined) {
    process.exitCode = EXIT_INTERRUPTED
    return false
  }
  if (/^y(es)?$/i.test(answer.trim())) return true
  throw new CliError('Nothing was run. To set a ceiling, add --budget USD.')
}
