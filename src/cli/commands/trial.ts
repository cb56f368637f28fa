import type { Command } from 'commander'
import type { TrialView } from '../../api/models/trial-view.ts'
import type { ModelView } from '../../api/models/view.ts'
import { formatUsd } from '../../core/money.ts'
import { formatRate, NOTHING } from '../../core/rates.ts'
import { modelPath } from '../api-paths.ts'
import type { Client } from '../client.ts'
import { fraction, margin } from '../flags.ts'
import { CliError, print, suggestedCommand, table } from '../output.ts'
import { fetchModelIfExists, provideKeys } from '../provider-keys.ts'
import { getClient } from '../session.ts'

type TrialModel = ModelView & { trial: TrialView; control: string; candidate: string; share: number }

interface StartFlags {
  control?: string
  candidate?: string
  share?: number
  within?: number
}

const percent = (rate: number | null): string => (rate === null ? NOTHING : `${Number(formatRate(rate, 1))}%`)

function stateText({ id, control, candidate, share, trial }: TrialModel): string {
  if (trial.status === 'promoted') return `${id} gives all new episodes to ${candidate}.`
  if (trial.status === 'running')
    return `${id} gives ${percent(share)} of new episodes to ${candidate}, and the rest to ${control}.`
  return `${id} gives all new episodes to ${control}.`
}

function nextStep({ id, trial: { status, verdict, arms } }: TrialModel): string | false {
  if (status === 'promoted') return `Roll back: ${suggestedCommand(`trial stop ${id}`)}`
  if (verdict === 'safe') return `Promote it: ${suggestedCommand(`trial promote ${id}`)}`
  if (status === 'stopped' && verdict === 'undecided') return `Go on: ${suggestedCommand(`trial share ${id} 0.1`)}`
  const isUnused = arms.every(({ episodes }) => episodes === 0)
  return isUnused && `Have your application name the model ${id}, send x-rostrum-episode, and report to /v1/outcomes.`
}

function printTrial(client: Client, model: TrialModel): void {
  const { verdict, summary, arms, reportUrl } = model.trial
  const rows = arms.map((arm) => {
    const cost = arm.episodes > 0 ? formatUsd(arm.costPerEpisodeUsd) : NOTHING
    return [arm.arm, arm.model, arm.episodes, arm.missing, arm.errors, percent(arm.passRate), cost]
  })
  const lines = [
    `Verdict: ${verdict}. ${summary.verdict}`,
    summary.difference,
    summary.promotion,
    `Saved: ${summary.saving}`,
    // A temporary server's address ends with the command.
    reportUrl && `Report: ${client.temporary ? `${new URL(reportUrl).pathname} on your server` : reportUrl}`,
    nextStep(model),
  ]
  const armTable = table(['Arm', 'Model', '>Episodes', '>No outcome', '>Errors', '>Passed', '>An episode'], rows)
  print(model, [stateText(model), armTable, lines.filter(Boolean).join('\n')].join('\n\n'))
}

async function act(id: string, action: string, body: object): Promise<void> {
  const client = await getClient()
  printTrial(client, await client.call('POST', `${modelPath(id)}/trial/${action}`, body))
}

async function start(id: string, flags: StartFlags): Promise<void> {
  const client = await getClient()
  const existing = await fetchModelIfExists(client, id)
  if (!existing && !(flags.control && flags.candidate)) {
    throw new CliError(`There is no trial "${id}" yet. Give it --control ID and --candidate ID.`)
  }
  await provideKeys(client, [flags.control, flags.candidate])
  if (existing) return act(id, 'start', flags)
  printTrial(client, await client.call('POST', '/v1/models', { id, kind: 'trial', ...flags }))
}

async function fetchTrial(client: Client, id: string): Promise<TrialModel> {
  const model = await client.call<TrialModel>('GET', modelPath(id))
  if (model.kind !== 'trial') throw new CliError(`"${id}" is of the kind ${model.kind}, not a trial.`)
  if (!model.trial) throw new CliError("A trial's results need a key with the scope read.")
  return model
}

async function show(id: string | undefined): Promise<void> {
  const client = await getClient()
  if (id !== undefined) return printTrial(client, await fetchTrial(client, id))
  const data = (await client.all<TrialModel>('/v1/models')).filter(({ trial }) => trial)
  const rows = data.map(({ id, control, candidate, share, trial }) => [
    id,
    control,
    candidate,
    percent(share),
    trial.status,
    trial.verdict,
  ])
  const none = `There are none yet. Start one: ${suggestedCommand('trial start NAME --control ID --candidate ID')}`
  print(
    { data },
    data.length > 0 ? table(['Trial', 'Control', 'Candidate', '>Share', 'Status', 'Verdict'], rows) : none,
  )
}

async function setShare(id: string, share: number): Promise<void> {
  if (share === 1) throw new CliError(`A share of 1 is a promotion: ${suggestedCommand(`trial promote ${id}`)}`)
  const client = await getClient()
  await fetchTrial(client, id)
  printTrial(client, await client.call('PATCH', modelPath(id), { share }))
}

export function addTrialCommands(program: Command): void {
  const trial = program
    .command('trial')
    .description('try a cheaper model on a share of live traffic, and promote it if it is safe')
  trial
    .command('show [name]', { isDefault: true })
    .description("show a trial's verdict and saving, or list all")
    .action(show)
  trial
    .command('start <name>')
    .description('start a trial under the name that your application uses, or the next one under that name')
    .option('--control <id>', 'the model that does the job now')
    .option('--candidate <id>', 'the model to try')
    .option('--share <fraction>', "the candidate's share of new episodes (default: 0.1)", fraction)
    .option('--within <fraction>', 'how much less often it may pass (default: 0.02)', (text) => margin(text).within)
    .action(start)
  trial
    .command('share')
    .description("change the candidate's share, and keep the evidence so far")
    .argument('<name>')
    .argument('<fraction>', 'from 0 to below 1', fraction)
    .action(setShare)
  trial
    .command('promote <name>')
    .description('give all new episodes to a candidate that is safe')
    .option('--force', 'even while the trial is undecided')
    .action((id: string, flags: object) => act(id, 'promote', flags))
  trial
    .command('stop <name>')
    .description('give all new episodes to the control, which also undoes a promotion')
    .option('--now', 'also those that the candidate has begun')
    .action((id: string, flags: object) => act(id, 'stop', flags))
  trial
    .command('link <name>')
    .description('replace the link to its report, and withdraw all earlier ones')
    .action((id: string) => act(id, 'link', {}))
}
