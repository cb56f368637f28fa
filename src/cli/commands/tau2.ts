import type { Command } from 'commander'
import type { SuiteView } from '../../api/suites/view.ts'
import type { ReplayVerdict } from '../../suites/tau2/verdict.ts'
import { suitePath } from '../api-paths.ts'
import { readCheckout, readConversationBatches } from '../files/tau2.ts'
import { type EncodingFlags, encodingOption } from '../flags.ts'
import { print, suggestedCommand, table } from '../output.ts'
import { callApi } from '../session.ts'
import { describeReplay } from '../suites/replay-summary.ts'

async function importCheckout(checkout: string, { encoding }: EncodingFlags): Promise<void> {
  const domains = readCheckout(checkout, encoding)
  const data: SuiteView[] = []
  for (const body of domains) data.push(...(await callApi<{ data: SuiteView[] }>('POST', '/v1/suites/tau2', body)).data)
  const rows = data.map(({ id, version, splits }) => {
    const sizes = Object.entries(splits).map(([name, size]) => `${name} ${size}`)
    return [id, version, sizes.join(', ')]
  })
  const next = `Run one: ${suggestedCommand(`eval ${data[0]?.id} --model ID --user ID --judge ID --budget 5`)}`
  print({ data }, `${table(['Suite', 'Version', 'Tasks by split'], rows)}\n\n${next}`)
}

async function replay(suite: string, path: string, { encoding }: EncodingFlags): Promise<void> {
  const batches = await readConversationBatches(path, encoding)
  const data: ReplayVerdict[] = []
  const route = `${suitePath(suite)}/replay`
  for (const file of batches) data.push(...(await callApi<{ data: ReplayVerdict[] }>('POST', route, { file })).data)
  print({ data }, `${describeReplay(data)}\nFor a report: ${suggestedCommand(`evaluations import ${suite} ${path}`)}`)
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
