import { Argument, type Command, Option } from 'commander'
import type { LiveEpisodeDetail, LiveEpisodeView } from '../../api/episodes/live-view.ts'
import { type Message, textOf } from '../../core/messages.ts'
import { formatUsd } from '../../core/money.ts'
import { episodePath, keyPath } from '../api-paths.ts'
import type { Client } from '../client.ts'
import { saveFile } from '../files/save.ts'
import { number } from '../flags.ts'
import { CliError, clip, count, print, suggestedCommand, table } from '../output.ts'
import { callApi, getClient } from '../session.ts'

interface FilterFlags {
  name?: string
  key?: string
  model?: string
  status?: string
  since?: string
}

const listPath = (query: object): string => `/v1/episodes?${new URLSearchParams({ ...query })}`

function withFilterFlags(command: Command): Command {
  return command
    .option('--name <name>', 'only those with this name')
    .option('--key <name>', 'only those of the key with this name or id')
    .option('--model <id>', 'only those that named this model, or that it took part in')
    .addOption(
      new Option('--status <status>', 'only those with this outcome').choices(['passed', 'failed', 'ungraded']),
    )
    .option('--since <date>', 'only from this day on, in UTC')
}

function episodeTable(episodes: LiveEpisodeView[]): string {
  const rows = episodes.map(({ id, name, startedAt, model, models, status, turns, costUsd }) => {
    const started = startedAt.slice(0, 16).replace('T', ' ')
    return [id, clip(name ?? '', 36), started, model, clip(models.join(', '), 40), status, turns, formatUsd(costUsd)]
  })
  return table(['Id', 'Name', 'Started (UTC)', 'Model', 'Answered by', 'Outcome', '>Turns', '>Cost'], rows)
}

async function list(flags: FilterFlags & { limit: number }): Promise<void> {
  const page = await callApi<{ data: LiveEpisodeView[]; next: string | null }>('GET', listPath(flags))
  const isFiltered = Object.keys(flags).length > 1
  const none = isFiltered
    ? 'No live episode matches.'
    : 'There are none yet. Requests to the proxy name theirs in the header x-rostrum-episode.'
  const more = page.next === null ? '' : '\n\nThere are older ones. Raise --limit, or narrow the list.'
  print(page, page.data.length > 0 ? episodeTable(page.data) + more : none)
}

/** Two keys may use one name, so a shared one is refused. */
async function findEpisodeId(client: Client, idOrName: string): Promise<string> {
  const ids = (await client.all<LiveEpisodeView>(listPath({ name: idOrName }))).map(({ id }) => id)
  if (ids.length > 1)
    throw new CliError(`${ids.length} keys have an episode "${idOrName}". Give an id: ${ids.join(', ')}.`)
  return ids[0] ?? idOrName
}

function messageText(message: Message): string {
  const calls = (message.tool_calls ?? []).map(({ function: call }) => `${call.name}(${call.arguments})`)
  return `[${message.role}] ${[textOf(message), ...calls].filter(Boolean).join('\n')}`
}

async function show(idOrName: string): Promise<void> {
  const client = await getClient()
  const episode = await client.call<LiveEpisodeDetail>('GET', episodePath(await findEpisodeId(client, idOrName)))
  if (!episode.trials) throw new CliError(`${idOrName} is no live episode. An evaluation's are in its report.`)
  const { reason, trials, messages, isCut } = episode
  const parts = [
    episodeTable([episode]),
    reason && `Reason: ${reason}`,
    ...trials.map(
      ({ id, arm, fellBack }) => `It is in the ${arm} arm of ${id}${fellBack ? ', and had an error there' : ''}.`,
    ),
    ...((messages as Message[] | undefined)?.map(messageText) ?? ['It has no recording.']),
    isCut && 'The recording leaves out what was too long.',
  ]
  print(episode, parts.filter(Boolean).join('\n\n'))
}

async function exportTasks(file: string, flags: FilterFlags): Promise<void> {
  if (!/\.jsonl$/i.test(file)) throw new CliError(`The tasks are JSON Lines, so end the name ${file} in .jsonl.`)
  const response = await (await getClient()).send('GET', listPath({ ...flags, format: 'tasks' }))
  const content = Buffer.from(await response.arrayBuffer())
  const tasks = content.reduce((lines, byte) => lines + Number(byte === 0x0a), 0)
  if (tasks === 0)
    throw new CliError(
      `No such episode has a recording. Only a key that records keeps them: ${suggestedCommand('keys change NAME --record')}`,
    )
  await saveFile(file, content, 'Name another file.')
  const next = suggestedCommand(`eval --run COMMAND --tasks ${file} --model ID --budget 5`)
  print(
    { file, tasks },
    `Wrote ${count(tasks, 'task')} to ${file}. It holds your users' words.\nEvaluate them: ${next}`,
  )
}

async function grade(
  episode: string,
  outcome: string,
  { reason, request }: { reason?: string; request?: true },
): Promise<void> {
  const body = { [request ? 'request' : 'episode']: episode, passed: outcome === 'passed', reason }
  print(await callApi('POST', '/v1/outcomes', body), `Saved: ${episode} ${outcome}.`)
}

async function forget(idOrName: string | undefined, { key }: { key?: string }): Promise<void> {
  if ((idOrName === undefined) === (key === undefined))
    throw new CliError("Give either an episode, or --key for all of a key's.")
  const client = await getClient()
  const id = idOrName && (await findEpisodeId(client, idOrName))
  await client.call('DELETE', id ? `${episodePath(id)}/messages` : `${keyPath(key ?? '')}/recordings`)
  print({ id, key, deleted: true }, `Deleted the prompts and replies of ${id ?? key}. Costs and outcomes stay.`)
}

export function addEpisodesCommands(program: Command): void {
  const episodes = program.command('episodes').description('list, show, grade and export the episodes of live traffic')
  withFilterFlags(episodes.command('list', { isDefault: true }).description('list them, newest first'))
    .option('--limit <n>', 'how many', number, 50)
    .action(list)
  episodes.command('show <episode>').description('show one, by its id or name, with any recording').action(show)
  withFilterFlags(
    episodes.command('export <file>').description('write the recorded ones as a tasks file, for eval --tasks'),
  ).action(exportTasks)
  episodes
    .command('grade')
    .description('report the outcome of an episode, with the key that made its calls')
    .argument('<name>')
    .addArgument(new Argument('<outcome>').choices(['passed', 'failed']))
    .option('--reason <text>', 'why')
    .option('--request', "the name is a request's id")
    .action(grade)
  episodes
    .command('forget [episode]')
    .description('delete recorded prompts and replies at once')
    .option('--key <name>', 'all those of the key with this name or id')
    .action(forget)
}
