import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Command } from 'commander'
import template from '../../../examples/library.js?raw'
import type { AddedView, SuiteDetail, SuiteView, TaskView } from '../../api/suites/view.ts'
import type { CheckReport } from '../../suites/check/check-suite.ts'
import { suitePath } from '../api-paths.ts'
import { saveFile } from '../files/save.ts'
import { type ApiKeyFlags, apiKeyOf, type EncodingFlags, encodingOption, list, number } from '../flags.ts'
import { CliError, clip, count, print, suggestedCommand, table } from '../output.ts'
import { callApi, getClient, listAction, removeAction } from '../session.ts'
import { bundleSuite, MODULE_FILE } from '../suites/bundle.ts'
import { type CheckFlags, checkStored, describeCheck } from '../suites/check.ts'
import { suiteIdOfFile } from '../suites/id.ts'
import { addImportQuestionsCommand } from './questions.ts'
import { addSynthesizeCommand } from './synthesize.ts'
import { addImportTau2Command, addReplayCommand } from './tau2.ts'

interface AddFlags extends EncodingFlags, ApiKeyFlags {
  id?: string
  check: boolean
}

function suiteTable(suites: SuiteView[]): string {
  const rows = suites.map((suite) => {
    const notes = [
      suite.hasVariants && 'variants',
      ...suite.needs.map((part) => `needs --${part}`),
      suite.private && 'private',
      suite.writtenBy && `written by the model ${suite.writtenBy}`,
    ]
    const byDefault = suite.defaultSplit === null ? suite.tasks : suite.splits[suite.defaultSplit]
    const tasks = byDefault === suite.tasks ? suite.tasks : `${byDefault} of ${suite.tasks}`
    return [suite.id, suite.kind, suite.version, tasks, notes.filter(Boolean).join(', '), clip(suite.description, 70)]
  })
  return table(['Id', 'Kind', 'Version', '>Tasks', 'Notes', 'Description'], rows)
}

async function init(name: string): Promise<void> {
  const file = MODULE_FILE.test(name) ? name : join(name, 'suite.js')
  if (existsSync(file)) throw new CliError(`${file} exists already. Name another file.`)
  await saveFile(file, template, 'Name another file.')
  const next = `Put in your own tools and tasks, and then:\n\n  ${suggestedCommand(`suites add ${file}`)}`
  print({ file }, `Wrote ${file}. ${next}`)
}

async function add(target: string, { id, check, encoding, ...key }: AddFlags): Promise<void> {
  const hosted = /^https?:\/\//.test(target)
  if (hosted && id === undefined) throw new CliError('A hosted suite needs a name. Give it one with --id.')
  if (!hosted && (key.apiKey || key.apiKeyEnv)) throw new CliError('Only a hosted suite takes a key.')
  const content = hosted ? { url: target, apiKey: apiKeyOf(key) } : { source: await bundleSuite(target, encoding) }
  const body = { id: id ?? suiteIdOfFile(target), check, ...content }
  const added = await callApi<AddedView>('POST', '/v1/suites', body)

  const unchecked = added.tasks - (added.check?.tasks ?? 0)
  const parts = added.needs.map((part) => ` --${part} MODEL`).join('')
  const lines = [
    ...(added.check ? [describeCheck(added.check)] : []),
    ...(unchecked > 0
      ? [`Not checked: ${count(unchecked, 'task')}. See: ${suggestedCommand(`suites check ${added.id}`)}`]
      : []),
    `Added ${added.id}, version ${added.version}. Try it on the scripted baselines, and then on your own models:`,
    `\n  ${suggestedCommand(`eval ${added.id} --model baseline/reference --model baseline/tempted${parts}`)}`,
  ]
  print(added, lines.join('\n'))
}

async function check(target: string, flags: CheckFlags & EncodingFlags): Promise<void> {
  const { task: tasks, encoding, ...options } = flags
  const source = MODULE_FILE.test(target) ? await bundleSuite(target, encoding) : undefined
  const report =
    source === undefined
      ? await checkStored(await getClient(), target, flags)
      : await callApi<CheckReport>('POST', '/v1/suites/check', { source, tasks, ...options })
  print(report, describeCheck(report))
  if (!report.passed) process.exitCode = 1
}

async function show(id: string): Promise<void> {
  const client = await getClient()
  const suite = await client.call<SuiteDetail>('GET', suitePath(id))
  const tasks = await client.all<TaskView>(`${suitePath(id)}/tasks`)
  const defaultMark = (name: string): string => (name === suite.defaultSplit ? 'yes' : '')
  const splits = Object.entries(suite.splits).map(([name, size]) => [name, size, defaultMark(name)])
  const versions = suite.versions.map(({ version, createdAt }) => [version, createdAt ?? 'built in'])
  const prompts = tasks.map((task) => [task.id, clip(task.summary ?? task.prompt, 70)])
  const tables = [
    suiteTable([suite]),
    table(['Task', 'About'], prompts),
    ...(splits.length > 0 ? [table(['Split', '>Tasks', 'Default'], splits)] : []),
    ...(versions.length > 1 ? [table(['Version', 'Added'], versions)] : []),
  ]
  print({ suite, tasks }, tables.join('\n\n'))
}

export function addSuitesCommands(program: Command): void {
  const suites = program.command('suites').description('write, add, import, list and check suites')

  suites
    .command('list', { isDefault: true })
    .description('list the suites')
    .action(listAction('/v1/suites', suiteTable))

  suites.command('show <id>').description("show a suite's tasks, splits and versions").action(show)

  suites
    .command('init')
    .argument('[file]', 'a .js or .ts file, or a folder', 'my-suite.js')
    .description('write a small suite to start from')
    .action(init)

  suites
    .command('add <file-or-url>')
    .description('check and add a module or a hosted suite, or a new version of one')
    .option('--id <id>', "its name (default: the file's)")
    .option('--no-check', 'add it without the check')
    .option('--api-key-env <variable>', "the environment variable that holds a hosted suite's key")
    .option('--api-key <key>', "that key; --api-key-env keeps it out of your shell's history")
    .addOption(encodingOption())
    .action(add)

  suites
    .command('check <id-or-file>')
    .description('check that its tasks can be passed, and only by doing them')
    .option('--task <id...>', 'only these tasks', list)
    .option('--split <name>', 'only this split')
    .option('--variants <n>', 'draws of each task to check as well (default: 5)', number)
    .option('--seed <n>', "the first draw's seed (default: 0)", number)
    .addOption(encodingOption())
    .action(check)

  suites
    .command('source <id>')
    .description("print a module's source")
    .action(async (id: string) => {
      const client = await getClient()
      const source = await (await client.send('GET', `${suitePath(id)}/source`)).text()
      print({ id, source }, source)
    })

  suites
    .command('remove <id>')
    .description('remove a suite; its evaluations and reports stay')
    .action(removeAction(suitePath))

  const importers = suites.command('import').description('add a suite from data in another format')
  addImportQuestionsCommand(importers)
  addImportTau2Command(importers)
  addSynthesizeCommand(suites)
  addReplayCommand(suites)
}
