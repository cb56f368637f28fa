import { type Command, Option } from 'commander'
import type { KeyView } from '../../api/keys.ts'
import { DEFAULT_RECORD_DAYS } from '../../core/live-episode.ts'
import { BUDGET_PERIODS, formatUsd } from '../../core/money.ts'
import { keyPath } from '../api-paths.ts'
import type { Client } from '../client.ts'
import { list, number } from '../flags.ts'
import { CliError, count, PROGRAM, print, table } from '../output.ts'
import { callApi, getClient, listAction } from '../session.ts'

interface KeyFlags {
  scopes?: string[]
  models?: string[]
  budget?: number | 'none'
  budgetPeriod?: string
  requestsPerMinute?: number | 'none'
  maxEpisodeCost?: number | 'none'
  record?: boolean
  recordDays?: number
}

const numberOrNone = (text: string): number | 'none' => (text === 'none' ? text : number(text))

/** The id of the key with this id or name. Names need not be unique, so a shared one is refused. */
async function findKeyId(client: Client, idOrName: string): Promise<string> {
  const keys = await client.all<KeyView>('/v1/keys')
  if (keys.some(({ id }) => id === idOrName)) return idOrName
  const ids = keys.filter(({ name }) => name === idOrName).map(({ id }) => id)
  if (ids.length > 1) throw new CliError(`${ids.length} keys are named "${idOrName}". Give an id: ${ids.join(', ')}.`)
  // A revoked key is not listed, and the server still answers for its id.
  return ids[0] ?? idOrName
}

function keyFields(flags: KeyFlags): object {
  const { scopes, models, budget, budgetPeriod, requestsPerMinute, maxEpisodeCost, record, recordDays } = flags
  const orNull = (value: unknown): unknown => (value === 'none' ? null : value)
  return {
    scopes,
    models,
    budgetUsd: orNull(budget),
    budgetPeriod: orNull(budgetPeriod),
    requestsPerMinute: orNull(requestsPerMinute),
    maxEpisodeCostUsd: orNull(maxEpisodeCost),
    record,
    recordDays,
  }
}

function keyTable(keys: KeyView[]): string {
  const rows = keys.map((key) => {
    const { id, name, scopes, models, spentUsd, budgetUsd = null, budgetPeriod, requestsPerMinute } = key
    const { maxEpisodeCostUsd = null, record, recordDays } = key
    const budget = budgetUsd === null ? 'none' : `${formatUsd(budgetUsd)}${budgetPeriod ? ` a ${budgetPeriod}` : ''}`
    const limits = [formatUsd(spentUsd), budget, requestsPerMinute ?? 'any']
    const episodes = [
      maxEpisodeCostUsd === null ? 'any' : formatUsd(maxEpisodeCostUsd),
      record ? count(recordDays ?? DEFAULT_RECORD_DAYS, 'day') : 'no',
    ]
    return [id, name, scopes.join(', '), models?.join(', ') ?? 'all', ...limits, ...episodes]
  })
  return table(['Id', 'Name', 'Scopes', 'Models', '>Spent', '>Budget', '>A minute', '>An episode', 'Records'], rows)
}

function withKeyFlags(command: Command): Command {
  return command
    .option('--scopes <scope...>', 'any of chat, evaluate, read and admin (a new key: chat)', list)
    .option('--models <id...>', 'the models that it may name (a new key: all)', list)
    .option('--budget <usd>', 'the most that it may spend, or none', numberOrNone)
    .addOption(
      new Option('--budget-period <period>', 'the budget is for each of these, in UTC, and not for its life').choices([
        ...BUDGET_PERIODS,
        'none',
      ]),
    )
    .option('--requests-per-minute <n>', 'its rate limit, or none', numberOrNone)
    .option('--max-episode-cost <usd>', 'the most that one live episode may cost, or none', numberOrNone)
    .option('--record', 'keep its prompts and replies')
    .option('--no-record', 'keep none, and delete those that were kept')
    .option('--record-days <n>', `how long they are kept (default: ${DEFAULT_RECORD_DAYS})`, number)
}

async function add(name: string, flags: KeyFlags): Promise<void> {
  const fields = { name, ...keyFields({ scopes: ['chat'], ...flags }) }
  const created = await callApi<KeyView & { key: string }>('POST', '/v1/keys', fields)
  print(created, `${keyTable([created])}\n\nThe key is shown only now: ${created.key}`)
}

async function change(idOrName: string, flags: KeyFlags): Promise<void> {
  const client = await getClient()
  const key = await client.call<KeyView>('PATCH', keyPath(await findKeyId(client, idOrName)), keyFields(flags))
  print(key, keyTable([key]))
}

async function revoke(idOrName: string): Promise<void> {
  const client = await getClient()
  const id = await findKeyId(client, idOrName)
  await client.call('DELETE', keyPath(id))
  print({ id, revoked: true }, `Revoked ${id}.`)
}

export function addKeysCommands(program: Command): void {
  const keys = program.command('keys').description('make, list, change and revoke keys')
  keys
    .command('list', { isDefault: true })
    .description('list the keys, with what each has spent')
    .action(listAction('/v1/keys', keyTable, `There are none yet. Make one: ${PROGRAM} keys add NAME`))
  withKeyFlags(keys.command('add <name>').description('make a key')).action(add)
  withKeyFlags(keys.command('change <key>').description('change a key, by its id or name')).action(change)
  keys.command('revoke <key>').description('revoke a key, by its id or name').action(revoke)
}
