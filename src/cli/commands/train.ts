import type { Command } from 'commander'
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
  list,
  number,
  preferences,
  type RoutingFlags,
  routingFields,
  withEpisodeFlags,
  withRoutingFlags,
} from '../flags.ts'
import { followJob } from '../follow-work.ts'
import { CliError, note, PROGRAM, print } from '../output.ts'
import { fetchModelIfExists, provideKeys } from '../provider-keys.ts'
import { callApi, getClient } from '../session.ts'
import { describePolicy, describeRouter, policyTable } from '../training/summary.ts'

interface TrainFlags extends EncodingFlags {
  evaluation?: string[]
  outcomes?: string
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

async function createRouter(client: Client, id: string, { models, preferences }: TrainFlags): Promise<void> {
  if (!models) throw new CliError(`There is no router "${id}". Add --models ID ID… to create it.`)
  await client.call('POST', '/v1/models', { id, kind: 'router', models, preferences })
  note(`Created the router ${id}.`)
}

/** Removes a router that was created for a training that failed, so that the same command can be run again. */
async function removeIfUntrained(client: Client, id: string): Promise<void> {
  const { training } = await client.call<ModelView>('GET', modelPath(id))
  if (training?.status === 'running' || (await listPolicies(client, id)).length > 0) return
  await client.call('DELETE', modelPath(id))
  note(`Removed the router ${id} again.`)
}

async function train(id: string, flags: TrainFlags): Promise<void> {
  const { evaluation, outcomes, encoding, budget, task, new: _new, ...sameNames } = flags
  if ([evaluation, outcomes, flags.suite].filter(Boolean).length !== 1) {
    const sources = '--evaluation ID, --outcomes FILE and --suite ID --budget USD'
    throw new CliError(`Say what to learn from, with one of ${sources}.`)
  }
  const body = {
    ...sameNames,
    evaluations: evaluation,
    budgetUsd: budget,
    tasks: task,
    outcomes: outcomes && readOutcomes(outcomes, encoding),
  }
  const client = await getClient()
  const existing = await fetchModelIfExists(client, id)
  if (existing && flags.new) {
    const remedy = 'Give the new router another name, or drop --new to train this one again.'
    throw new CliError(`"${id}" already exists, and was left as it is. ${remedy}`)
  }
  await provideKeys(client, [...(flags.models ?? []), flags.judge, flags.user])
  if (!existing) await createRouter(client, id, flags)
  const job = await client
    .call<JobView>('POST', `${modelPath(id)}/train`, body)
    .then((started) => followJob(client, started.id))
    .catch(async (error: unknown) => {
      // The training's own error is the one to show.
      if (!existing) await removeIfUntrained(client, id).catch(() => undefined)
      throw error
    })
  const policy = job.result as PolicyView
  const cost = job.costUsd ? `Training cost ${formatUsd(job.costUsd)}. ` : ''
  const undo = existing ? `\nUndo it: ${PROGRAM} rollback ${id} ${existing.policyVersion ?? 0}` : ''
  const next = `${cost}Try it: ${PROGRAM} route ${id} "A prompt"${undo}`
  print(job, `${describePolicy(policy)}\n\n${describeRouter(id, policy.settings, policy)}\n${next}`)
}

async function route(model: string, prompts: string[], flags: RoutingFlags): Promise<void> {
  const body = { model, prompts, ...routingFields(flags) }
  const answer = await callApi<{ data: RouteDecision[] }>('POST', '/v1/route', body)
  print(answer, answer.data.map((decision) => `${decision.model}\n  ${decision.reason}`).join('\n'))
}

async function showPolicies(id: string): Promise<void> {
  const data = await listPolicies(await getClient(), id)
  const active = data.find((policy) => policy.active)
  const detail = active ? describePolicy(active) : `${id} uses no policy, and goes by prices and results.`
  print({ data }, data.length > 0 ? `${policyTable(data)}\n\n${detail}` : detail)
}

async function rollBack(id: string, version: number | undefined): Promise<void> {
  const client = await getClient()
  const model = await client.call<ModelView & Versioned>('POST', `${modelPath(id)}/rollback`, { version })
  const active = (await listPolicies(client, id)).find((policy) => policy.active)
  print(model, describeRouter(id, model, active))
}

export function addTrainCommands(program: Command): void {
  const training = program
    .command('train <router>')
    .description('train a router, and show how it does on held-out tasks')
    .option('--models <id...>', "the new version's models; creates the router if there is none", list)
    .option('--preferences <preset or JSON>', "the new version's default preferences", preferences)
    .option('--new', 'refuse if a model of this name exists')
    .option('--seed <n>', 'chooses every random draw (default: 0)', number)
    .addOption(encodingOption())
    .optionsGroup('What to learn from (one of these):')
    .option('--evaluation <id...>', 'the episodes of evaluations', list)
    .option('--outcomes <file>', 'a table of recorded outcomes: JSON or JSON Lines, gzipped or not')
    .option('--suite <id>', 'live rollouts on a suite')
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

  program.command('policies <router>').description("list the versions of a router's policy").action(showPolicies)

  program
    .command('rollback')
    .description('have a router use another version: its policy, models and preferences')
    .argument('<router>')
    .argument('[version]', 'default: the one before the present one; 0 is no policy', number)
    .action(rollBack)
}
