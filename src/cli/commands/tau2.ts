import type { Command } from 'commander'
import type { EvaluationView } from '../../api/evaluations/view.ts'
import type { SuiteView } from '../../api/suites/view.ts'
import type { ReplayVerdict } from '../../suites/tau2/verdict.ts'
import { suitePath } from '../api-paths.ts'
import { describeEvaluation } from '../evaluation/summary.ts'
import { writeOfflineReport } from '../evaluation/write-report.ts'
import { readCheckout, readConversationBatches } from '../files/tau2.ts'
import { type EncodingFlags, encodingOption, withReportFlags } from '../flags.ts'
import { PROGRAM, print, table } from '../output.ts'
import { callApi, getClient } from '../session.ts'
import { describeReplay } from '../suites/replay-summary.ts'

interface ImportFlags extends EncodingFlags {
  into?: string
  model?: string
  name?: string
  notes?: string
  share?: string
  out?: string
}

async function importCheckout(checkout: string, { encoding }: EncodingFlags): Promise<void> {
  const domains = readCheckout(checkout, encoding)
  const data: SuiteView[] = []
  for (const body of domains) data.push(...(await callApi<{ data: SuiteView[] }>('POST', '/v1/suites/tau2', body)).data)
  const rows = data.map(({ id, version, splits }) => {
    const sizes = Object.entries(splits).map(([name, size]) => `${name} ${size}`)
    return [id, version, sizes.join(', ')]
  })
  const next = `Run one: ${PROGRAM} eval ${data[0]?.id} --model ID --user ID --judge ID --budget USD`
  print({ data }, `${table(['Suite', 'Version', 'Tasks by split'], rows)}\n\n${next}`)
}

async function replay(suite: string, path: string, { encoding }: EncodingFlags): Promise<void> {
  const batches = await readConversationBatches(path, encoding)
  const data: ReplayVerdict[] = []
  const route = `${suitePath(suite)}/replay`
  for (const file of batches) data.push(...(await callApi<{ data: ReplayVerdict[] }>('POST', route, { file })).data)
  print({ data }, `${describeReplay(data)}\nFor a report: ${PROGRAM} evaluations import ${suite} ${path}`)
}

/** Sends files batch by batch. If one is refused, an evaluation that this made is removed, so that none is left half full. */
async function sendBatches(batches: string[], fields: object, into: string | undefined): Promise<EvaluationView> {
  let evaluation = into
  try {
    for (const file of batches) {
      evaluation = (await callApi<EvaluationView>('POST', '/v1/evaluations/import', { ...fields, file, evaluation })).id
    }
  } catch (error) {
    if (evaluation !== into) await callApi('DELETE', `/v1/evaluations/${evaluation}`).catch(() => undefined)
    throw error
  }
  return callApi('GET', `/v1/evaluations/${evaluation}`)
}

async function importResults(suite: string, paths: string[], flags: ImportFlags): Promise<void> {
  const { into, out, encoding, ...fields } = flags
  const batches: string[] = []
  for (const path of paths) batches.push(...(await readConversationBatches(path, encoding)))
  const evaluation = await sendBatches(batches, { suite, ...fields }, into)
  const client = await getClient()
  print(evaluation, await describeEvaluation(client, evaluation))
  await writeOfflineReport(client, evaluation, out)
}

export function addImportTau2Command(importers: Command): void {
  importers
    .command('tau2 <checkout>')
    .description("make τ²-bench's retail, airline and telecom suites from your copy of it")
    .addOption(encodingOption())
    .action(importCheckout)
}

export function addReplayCommand(suites: Command): void {
  suites
    .command('replay <suite> <file>')
    .description("grade τ²-bench conversations again, from its results file or JSONL, and compare the tools' outputs")
    .addOption(encodingOption())
    .action(replay)
}

export function addImportResultsCommand(evaluations: Command): void {
  const importing = evaluations
    .command('import <suite> <file...>')
    .description("make an evaluation, with a report, from τ²-bench's results files")
    .option('--into <evaluation>', 'add to one that was imported before')
    .option('--model <name>', 'what to call the agent (default: its recorded name)')
  withReportFlags(importing)
    .option('--out <file>', 'also write the offline report here')
    .addOption(encodingOption())
    .action(importResults)
}
