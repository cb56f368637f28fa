import type { Command } from 'commander'
import type { EvaluationView } from '../../api/evaluations/view.ts'
import { evaluationPath } from '../api-paths.ts'
import type { Client } from '../client.ts'
import { confirmSpending, type SpendingFlags, withSpendingFlags } from '../evaluation/estimate.ts'
import { announceExtension, announceRace } from '../evaluation/race.ts'
import { shortfalls } from '../evaluation/ranking.ts'
import {
  digestOf,
  type SuiteFlags,
  suiteFields,
  withoutSuiteFlags,
  withSuiteFlags,
} from '../evaluation/suite-to-run.ts'
import { describeEvaluation } from '../evaluation/summary.ts'
import { reportFileName, writeOfflineReport } from '../evaluation/write-report.ts'
import {
  fraction,
  list,
  margin,
  number,
  type RoutingFlags,
  routingFields,
  withEpisodeFlags,
  withReportFlags,
  withRoutingFlags,
} from '../flags.ts'
import { followEvaluation, withCancelOnInterrupt } from '../follow-work.ts'
import { CliError, note, print } from '../output.ts'
import { withRunner } from '../program/runner.ts'
import { provideKeys } from '../provider-keys.ts'
import { getClient } from '../session.ts'
import { noteIfFilling } from './storage.ts'

interface RunFlags extends SpendingFlags {
  model?: string[]
  repetitions?: number
  budget?: number
  minScore?: number
  out?: string
  run?: string
  verify?: string
}

interface ExtendFlags extends RunFlags {
  task?: string[]
  split?: string
  without?: string[]
  sameProgram?: boolean
}

interface EvalFlags extends RunFlags, RoutingFlags, SuiteFlags {
  task?: string[]
  tool?: string[]
  judge?: string
  user?: string
  race?: { within: number }
}

/** The exit status of an evaluation that was stopped or cancelled, or that has only errors. */
const EXIT_INCOMPLETE = 3

function follow(client: Client, evaluation: EvaluationView, { run, verify }: RunFlags): Promise<EvaluationView> {
  const watch = (): Promise<EvaluationView> => followEvaluation(client, evaluation)
  return run === undefined ? watch() : withRunner(client, evaluation.id, { run, verify }, watch)
}

/** Follows an evaluation that is being started or extended to its end, and sets the exit status. */
async function runToEnd(client: Client, started: Promise<EvaluationView>, flags: RunFlags): Promise<void> {
  const evaluation = await withCancelOnInterrupt(
    client,
    async () => evaluationPath((await started).id),
    async () => follow(client, await started, flags),
  )
  print(evaluation, `\n${await describeEvaluation(client, evaluation)}`)
  await writeOfflineReport(client, evaluation, flags.out)
  await noteIfFilling(client)
  const failures = flags.minScore === undefined ? [] : shortfalls(evaluation, flags.minScore)
  for (const failure of failures) note(failure)
  const nothingGraded = evaluation.progress.finished === evaluation.progress.errors
  if (failures.length > 0) process.exitCode ??= 1
  else if (evaluation.status !== 'done' || nothingGraded || evaluation.race?.decided === false)
    process.exitCode ??= EXIT_INCOMPLETE
}

function withRunFlags(command: Command): Command {
  return withSpendingFlags(command)
    .option('--min-score <fraction>', 'exit with 1 unless every model is ranked and scores at least this', fraction)
    .option('--out <file>', 'also write the report here: .html, .md, .csv or .jsonl', reportFileName)
}

async function evaluate(suite: string | undefined, flags: EvalFlags): Promise<void> {
  if (flags.race) announceRace(flags)
  const { model: models = [], task: tasks, tool: tools, budget: budgetUsd } = flags
  const { minScore, out, model, task, tool, budget, preferences, localOnly, maxCost, dryRun, yes, ...sameNames } =
    withoutSuiteFlags(flags)
  const request = {
    ...(await suiteFields(suite, flags)),
    models,
    tasks,
    tools,
    budgetUsd,
    ...sameNames,
    ...routingFields(flags),
  }
  const client = await getClient()
  await provideKeys(client, [...models, flags.judge, flags.user])
  if (!(await confirmSpending(client, '/v1/evaluations', request, flags))) return
  await runToEnd(client, client.call('POST', '/v1/evaluations', request), flags)
}

/** The server never holds a command, so nothing that it sends is ever run here. */
function requireCommand(id: string, flag: 'run' | 'verify', wasGiven: boolean, flags: RunFlags): void {
  if (wasGiven === (flags[flag] !== undefined)) return
  throw new CliError(
    wasGiven ? `${id} was run with --${flag}. Give that command again.` : `${id} was run without --${flag}. Drop it.`,
  )
}

async function extend(id: string, flags: ExtendFlags): Promise<void> {
  const { task: tasks, split, without, repetitions } = flags
  const path = evaluationPath(id)
  const client = await getClient()
  const { models, runsProgram, verifies, commandDigest, progress, race } = await client.call<EvaluationView>(
    'GET',
    path,
  )
  requireCommand(id, 'run', runsProgram, flags)
  requireCommand(id, 'verify', verifies, flags)
  const hasGrades = progress.finished > progress.errors
  if (hasGrades && commandDigest && commandDigest !== digestOf(flags) && !flags.sameProgram) {
    throw new CliError(
      `${id} was run with another command, so new episodes might not compare with its old ones. ` +
        'Start a new evaluation, or add --same-program if only the wording differs.',
    )
  }
  if (race) announceExtension(race, flags)
  const onlyIfRacing = race?.decided === false || undefined
  const request = { models: flags.model, tasks, split, without, repetitions, budgetUsd: flags.budget, onlyIfRacing }
  await provideKeys(client, [...models, ...(flags.model ?? [])])
  if (!(await confirmSpending(client, `${path}/extend`, request, flags))) return
  await runToEnd(client, client.call('POST', `${path}/extend`, request), flags)
}

export function addEvaluateCommands(program: Command): void {
  const evalCommand = program
    .command('eval [suite]')
    .description("evaluate models on a suite, a module's file, or your own program")
    .requiredOption('-m, --model <id...>', 'the models to evaluate', list)
    .option('--repetitions <n>', 'runs of each model (default: 2, or 1 with --race)', number)
    .option('--race <margin>', 'find the cheapest model within this of the best, such as 0.02, and stop there', margin)
    .option('--budget <usd>', 'the most to spend', number)
    .option('--task <id...>', 'run only these tasks')
    .option('--split <name>', 'run only the tasks of this split')
    .option('--variants <n>', 'run this many seeded draws of each task', number)
    .option('--seed <n>', "chooses the draws, and a race's order of tasks (default: 0)", number)
    .option('--concurrency <n>', 'episodes at a time (default: 16, or 4 with --run)', number)
    .option('--tool <id...>', 'tools to give to every model', list)
    .option('--reuse <evaluation>', 'copy its graded episodes whose model, task and settings are unchanged')
  withEpisodeFlags(evalCommand)
  withReportFlags(evalCommand)
  withSuiteFlags(withRunFlags(withRoutingFlags(evalCommand, 'episode'))).action(evaluate)

  const extendCommand = program
    .command('extend <evaluation>')
    .description('add models, tasks, repetitions or budget, and run what is missing or ended in an error')
    .option('-m, --model <id...>', 'models to add', list)
    .option('--task <id...>', 'tasks to add')
    .option('--split <name>', 'add the tasks of this split')
    .option('--without <model...>', 'leave these models out this time; they keep their results', list)
    .option('--repetitions <n>', 'the new total', number)
    .option('--budget <usd>', 'the new total', number)
  extendCommand.option('--run <command>', "the program's command, for an evaluation of one")
  extendCommand.option('--verify <command>', 'its check, if it had one')
  extendCommand.option('--same-program', 'the command is written differently, and does the same')
  withRunFlags(extendCommand).action(extend)
}
