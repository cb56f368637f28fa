import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import type { JobView } from '../../api/jobs.ts'
import { formatUsd } from '../../core/money.ts'
import { FILTERS, type Filter, slugOf } from '../../synthesis/draft.ts'
import type { SynthesisResult } from '../../synthesis/result.ts'
import { jobPath } from '../api-paths.ts'
import type { Client } from '../client.ts'
import { saveFile } from '../files/save.ts'
import { list, number } from '../flags.ts'
import { followJob } from '../follow-work.ts'
import { CliError, count, note, print, suggestedCommand, table } from '../output.ts'
import { provideKeys } from '../provider-keys.ts'
import { getClient } from '../session.ts'

interface SynthesisFlags {
  model: string
  budget: number
  id?: string
  out?: string
  tasks?: number
  solver?: string[]
  tries?: number
  maxOutputTokens?: number
}

const FILTER_NAMES: Record<Filter, string> = {
  unreadable: 'Its code is unusable',
  referenceFails: 'Its reference solution fails',
  idlePasses: 'Doing nothing passes',
  unsolved: 'No model solves it',
}

function describeResult(result: SynthesisResult, costUsd: number | null, file: string): string {
  const { suite, written, kept, unproven, dropped, drops, repairs, stopped, warnings } = result
  const filters = FILTERS.map((filter) => [FILTER_NAMES[filter], dropped[filter]])
  const paragraphs = [
    `Kept ${kept} of ${count(written, 'task')}, after ${count(repairs, 'repair')}, for ${formatUsd(costUsd)}.`,
    table(['Filter', '>Dropped'], filters),
    drops.map(({ task, reason }) => `Dropped ${task}: ${reason.split('\n')[0]}`).join('\n'),
    warnings.map((warning) => `Warning: ${warning}`).join('\n'),
    stopped && `It stopped early. ${stopped}`,
    unproven > 0 && `Kept without a model having solved them: ${count(unproven, 'task')}.`,
    `Added ${suite}, marked as model-written. Read ${file} before you rely on it. To add your changes, and to run it:`,
    `  ${suggestedCommand(`suites add ${file} --id ${suite}`)}\n  ${suggestedCommand(`eval ${suite} --model MODEL --budget 1`)}`,
  ]
  return paragraphs.filter(Boolean).join('\n\n')
}

async function saveSource(client: Client, job: string, file: string): Promise<void> {
  const source = await (await client.send('GET', `${jobPath(job)}/source`)).text()
  await saveFile(file, source, `The module is at GET /v1/jobs/${job}/source.`)
}

async function followSynthesis(client: Client, job: string, file: string): Promise<JobView> {
  try {
    return await followJob(client, job)
  } catch (error) {
    // What was paid for is kept, under another name, so that the same command can be run again.
    const partialFile = file.replace(/(\.\w+)?$/, `.${job}$1`)
    await saveSource(client, job, partialFile).then(
      () => note(`What was written so far is in ${partialFile}.`),
      () => undefined,
    )
    throw error
  }
}

async function synthesize(domain: string, flags: SynthesisFlags): Promise<void> {
  const { budget, solver: solvers, out, ...fields } = flags
  const file = out ?? `${fields.id ?? slugOf(domain)}.js`
  if (existsSync(file)) throw new CliError(`${file} exists already. Name another file with --out.`)
  const client = await getClient()
  await provideKeys(client, [fields.model, ...(solvers ?? [])])
  const body = { ...fields, domain, solvers, budgetUsd: budget }
  const { id } = await client.call<JobView>('POST', '/v1/suites/synthesize', body)
  const job = await followSynthesis(client, id, file)
  await saveSource(client, id, file)
  print({ ...job, file }, describeResult(job.result as SynthesisResult, job.costUsd ?? null, file))
}

export function addSynthesizeCommand(suites: Command): void {
  suites
    .command('synthesize <domain>')
    .description('have a model write a suite for a domain, such as "veterinary clinic"')
    .requiredOption('--model <id>', 'the model that writes it')
    .requiredOption('--budget <usd>', 'the most that writing and trying the tasks may cost', number)
    .option('--id <id>', "the suite's name (default: made from the domain)")
    .option('--out <file>', 'where to write the module (default: ID.js)')
    .option('--tasks <n>', 'how many to write; each also gets a harder version (default: 8)', number)
    .option('--solver <id...>', 'the models that try the tasks (default: the author)', list)
    .option('--tries <n>', 'for each task and solver; 0 keeps tasks without trying them (default: 8)', number)
    .option('--max-output-tokens <n>', "the cap on each reply (default: the model's, or 8192)", number)
    .action(synthesize)
}
