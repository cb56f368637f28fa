import { type Command, Option } from 'commander'
import type { JobView } from '../../api/jobs.ts'
import type { ModelView } from '../../api/models/view.ts'
import type { PolicyView, RouteDecision } from '../../api/routers.ts'
import { formatUsd } from '../../core/money.ts'
import type { Versioned } from '../../routing/router/summary.ts'
import { modelPath } from '../api-paths.ts'
import type { Client } from '../client.ts'
import { readOutcomes } from '../files/outcomes.ts'
import {
  type EncodingFlags,
  encodingOption,
  fraction,
  list,
  number,
  preferences,
  type RoutingFlags,
  routingFields,
  withEpisodeFlags,
  withRoutingFlags,
} from '../flags.ts'
import { followJob } from '../follow-work.ts'
import { CliError, note, print, suggestedCommand } from '../output.ts'
import { fetchModelIfExists, provideKeys } from '../provider-keys.ts'
import { callApi, getClient } from '../session.ts'
import { describeModel, describePolicy, policyTable } from '../training/summary.ts'

type Kind = 'router' | 'cascade' | 'auto'

interface TrainFlags extends EncodingFlags {
  kind?: Kind
  accept?: string
  within?: number
  activate: boolean
  evaluation?: string[]
  outcomes?: string
  live?: boolean
  key?: string
  since?: string
  suite?: string
  budget?: number
  task?: string[]
  judge?: string
  user?: string
  models?: string[]
  preferences?: unknown
  new?: boolean
}

const listPolicies = (client: Client, id: string): Promise<PolicyView[]> => client.all(`${modelPath(id)}/policies`)

/** Live episodes, rollouts and preferences are a router's, and a rule is a cascade's. */
function impliedKind({ accept, live, suite, preferences }: TrainFlags): Kind | undefined {
  if (accept) return 'cascade'
  return live || suite || preferences ? 'router' : undefined
}

/** An automatic choice starts from a router, which its version may turn into a cascade. */
async function createModel(
  client: Client,
  id: string,
  { kind, models, preferences, accept }: TrainFlags,
): Promise<void> {
  if (!models) throw new CliError(`There is no router or cascade "${id}". Add --models ID ID… to create it.`)
  const settings = kind === 'cascade' ? { kind, accept } : { kind: 'router', preferences }
  await client.call('POST', '/v1/models', { id, models, ...settings })
  note(kind === 'auto' ? `Created ${id}.` : `Created the ${kind} ${id}.`)
}

/** Removes a model that was created for a training that failed, so that the same command can be run again. */
async function removeIfUntrained(client: Client, id: string): Promise<void> {
  const { training, kind } = await client.call<ModelView>('GET', modelPath(id))
  if (training?.status === 'running' || (await listPolicies(client, id)).length > 0) return
  await client.call('DELETE', modelPath(id))
  note(`Removed the ${kind} ${id} again.`)
}

function nextSteps(id: string, policy: PolicyView, existing: ModelView | undefined, { activate }: TrainFlags): string {
  const { version, settings } = policy
  if (!activate)
    return `Version ${version} is saved, and not in use. To use it: ${suggestedCommand(`rollback ${id} ${version}`)}`
  const undo = existing ? `\nUndo it: ${suggestedCommand(`rollback ${id} ${existing.policyVersion ?? 0}`)}` : ''
  return `${describeModel(id, settings, policy)}\nTry it: ${suggestedCommand(`route ${id} "A prompt"`)}${undo}`
}

async function train(id: string, flags: TrainFlags): Promise<void> {
  const { evaluation, outcomes, encoding, budget, task, live, key, since, new: _new, ...sameNames } = flags
  if ([evaluation, outcomes, live, flags.suite].filter(Boolean).length !== 1) {
    const sources = '--evaluation ID, --outcomes FILE, --live and --suite ID --budget USD'
    throw new CliError(`Say what to learn from, with one of ${sources}.`)
  }
  if (!live && (key ?? since))
    throw new CliError('--key and --since choose among live episodes. Add --live, or drop them.')
  const body = {
    ...sameNames,
    live: live && { key, since },
    evaluations: evaluation,
    budgetUsd: budget,
    tasks: task,
    outcomes: outcomes && readOutcomes(outcomes, encoding),
  }
  const client = await getClient()
  const existing = await fetchModelIfExists(client, id)
  if (existing && flags.new) {
    const remedy = 'Give the new model another name, or drop --new to train this one again.'
    throw new CliError(`"${id}" already exists, and was left as it is. ${remedy}`)
  }
  await provideKeys(client, [...(flags.models ?? []), flags.judge, flags.user])
  const isOpen = !existing || (flags.within !== undefined && existing.kind === 'router' && !existing.policyVersion)
  const kind = flags.kind ?? impliedKind(flags) ?? (isOpen ? 'auto' : undefined)
  if (!existing) await createModel(client, id, { ...flags, kind })
  const job = await client
    .call<JobView>('POST', `${modelPath(id)}/train`, { ...body, kind })
    .then((started) => followJob(client, started.id))
    .catch(async (error: unknown) => {
      // The training's own error is the one to show.
      if (!existing) await removeIfUntrained(client, id).catch(() => undefined)
      throw error
    })
  const policy = job.result as PolicyView
  const cost = job.costUsd ? `Training cost ${formatUsd(job.costUsd)}.\n` : ''
  print(job, `${describePolicy(policy)}\n\n${cost}${nextSteps(id, policy, existing, flags)}`)
}

async function route(model: string, prompts: string[], flags: RoutingFlags): Promise<void> {
  const body = { model, prompts, ...routingFields(flags) }
  const answer = await callApi<{ data: RouteDecision[] }>('POST', '/v1/route', body)
  print(answer, answer.data.map((decision) => `${decision.model}\n  ${decision.reason}`).join('\n'))
}

async function showPolicies(id: string): Promise<void> {
  const data = await listPolicies(await getClient(), id)
  const active = data.find((policy) => policy.active)
  const model = await callApi<ModelView>('GET', modelPath(id))
  const untrained = model.kind === 'cascade' ? 'asks its models in their order' : 'goes by prices and results'
  const detail = active ? describePolicy(active) : `${id} uses no policy, and ${untrained}.`
  print({ data }, data.length > 0 ? `${policyTable(data)}\n\n${detail}` : detail)
}

async function rollBack(id: string, version: number | undefined): Promise<void> {
  const client = await getClient()
  const model = await client.call<ModelView & Versioned>('POST', `${modelPath(id)}/rollback`, { version })
  const active = (await listPolicies(client, id)).find((policy) => policy.active)
  print(model, describeModel(id, model, active && { ...active, chain: model.chain }))
}

export function addTrainCommands(program: Command): void {
  const kind = new Option(
    '--kind <kind>',
    'auto takes the simplest that held-out tasks support (default: auto for a new name)',
  )
  const accept = new Option('--accept <rule>', 'where a cascade stops: two members agree, or your check accepts')
  const training = program
    .command('train <name>')
    .description('train a router or a cascade, and show how it does on held-out tasks')
    .option('--models <id...>', "the new version's models; creates the model if there is none", list)
    .addOption(kind.choices(['router', 'cascade', 'auto']))
    .option('--preferences <preset or JSON>', "a router's default preferences", preferences)
    .addOption(accept.choices(['agree', 'verify']))
    .option(
      '--within <fraction>',
      "for a cascade or auto: how far below the best model's score to aim (default: 0.01)",
      fraction,
    )
    .option('--no-activate', 'save the new version without putting it to use')
    .option('--new', 'refuse if a model of this name exists')
    .option('--seed <n>', 'chooses every random draw (default: 0)', number)
    .addOption(encodingOption())
    .optionsGroup('What to learn from (one of these):')
    .option('--evaluation <id...>', 'the episodes of evaluations', list)
    .option('--outcomes <file>', 'a table of recorded outcomes: JSON or JSON Lines, gzipped or not')
    .option('--live', "a trial's recorded episodes that have outcomes")
    .option('--suite <id>', 'live rollouts on a suite')
    .optionsGroup('For live episodes:')
    .option('--key <name>', 'only those of the key with this name or id')
    .option('--since <date>', 'only from this day on, in UTC')
    .optionsGroup('For live rollouts:')
    .option('--budget <usd>', 'the most to spend (required)', number)
    .option('--variants <n>', 'learn from this many seeded draws of each task', number)
    .option('--groups <n>', 'groups of 8 episodes to learn from (default: 8 a task or variant, up to 64)', number)
    .option('--task <id...>', 'use only these tasks')
    .option('--split <name>', 'use only the tasks of this split')
  withEpisodeFlags(training).action(train)

  const routing = program
    .command('route <router> <prompt...>')
    .description('show which model a router would choose, and why')
  withRoutingFlags(routing, 'request').action(route)

  program.command('policies <name>').description('list the versions of a router or a cascade').action(showPolicies)

  program
    .command('rollback')
    .description('have a router or a cascade use another version: its policy or chain, and its settings')
    .argument('<name>')
    .argument('[version]', 'default: the one before the present one; 0 is no policy', number)
    .action(rollBack)
}
