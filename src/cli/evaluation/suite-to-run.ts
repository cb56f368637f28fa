// What `eval` evaluates: a registered suite, a module's file, or the user's own program.

import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import type { Command } from 'commander'
import { isNamedHle } from '../../suites/questions/hle.ts'
import type { TableOptions } from '../files/questions/table.ts'
import { encodingOption, list, number } from '../flags.ts'
import { CliError, note } from '../output.ts'
import { bundleSuite, MODULE_FILE } from '../suites/bundle.ts'
import { failWithoutId, suiteIdOf, suiteIdOfFile } from '../suites/id.ts'

/** Programs share one machine, and often a database, so fewer run at once than episodes on a server. */
const PROGRAMS_AT_A_TIME = 4

export interface SuiteFlags extends TableOptions {
  run?: string
  verify?: string
  tasks?: string
  id?: string
  timeout?: number
  replace?: string[]
  private?: boolean
  keepColumn?: string[]
}

const PROGRAM_FLAGS = [
  'tasks',
  'verify',
  'timeout',
  'replace',
  'private',
  'keepColumn',
  'questionColumn',
  'answerColumn',
  'idColumn',
  'answerIndex',
  'sheet',
] as const

/** The flags that are no field of the request. */
export function withoutSuiteFlags<Flags extends SuiteFlags>(flags: Flags): Omit<Flags, keyof SuiteFlags> {
  const own: string[] = [...PROGRAM_FLAGS, 'run', 'id', 'encoding']
  return Object.fromEntries(Object.entries(flags).filter(([name]) => !own.includes(name))) as Omit<
    Flags,
    keyof SuiteFlags
  >
}

/** Short, so that it gives away no secret that a command holds. */
export function digestOf({ run, verify }: Pick<SuiteFlags, 'run' | 'verify'>): string {
  return createHash('sha256')
    .update(JSON.stringify([run, verify]))
    .digest('hex')
    .slice(0, 8)
}

async function programFields(flags: SuiteFlags & { judge?: string }): Promise<object> {
  const { tasks: path, timeout: timeoutSeconds, replace: replaces } = flags
  if (path === undefined)
    throw new CliError("--run needs --tasks: a file with a task's id on each line, or a question file.")
  const { readTaskFile } = await import('../files/tasks.ts')
  const {
    tasks,
    notes,
    private: isBenchmark,
  } = await readTaskFile(path, { ...flags, judged: flags.judge !== undefined })
  for (const each of notes) note(each)
  const name = basename(path).replace(/(\.\w+)?(\.gz)?$/, '')
  const id = flags.id ?? suiteIdOf(name) ?? failWithoutId(name)
  const isPrivate = flags.private ?? (isBenchmark || isNamedHle(id))
  return {
    suite: { id, tasks, private: isPrivate || undefined },
    timeoutSeconds,
    replaces,
    commandDigest: digestOf(flags),
    verifies: flags.verify === undefined ? undefined : true,
    concurrency: PROGRAMS_AT_A_TIME,
  }
}

/** The request's `suite`, and the settings that go with it. */
export async function suiteFields(named: string | undefined, flags: SuiteFlags & { judge?: string }): Promise<object> {
  if (flags.run !== undefined) {
    if (named !== undefined)
      throw new CliError(`Name a suite or give --run, not both. To call the program's suite "${named}", use --id.`)
    return programFields(flags)
  }
  const stray = PROGRAM_FLAGS.find((name) => flags[name] !== undefined)
  if (stray) {
    const hint = stray === 'tasks' ? " To choose among a suite's tasks, use --task." : ''
    throw new CliError(`--${stray.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)} goes with --run.${hint}`)
  }
  if (named === undefined)
    throw new CliError("Name a suite or a module's file, or give --run with a command and --tasks.")
  // A registered suite's id may end like a file's name, but holds no slash.
  if (MODULE_FILE.test(named) && (/[/\\]/.test(named) || existsSync(named))) {
    return { suite: { id: flags.id ?? suiteIdOfFile(named), source: await bundleSuite(named, flags.encoding) } }
  }
  if (flags.id !== undefined) throw new CliError("--id names the suite of a module's file or of a program.")
  return { suite: named }
}

export function withSuiteFlags(command: Command): Command {
  const repeated = (name: string, earlier: string[] = []): string[] => [...earlier, name]
  return command
    .optionsGroup('Your own program, or a module:')
    .option(
      '--run <command>',
      'run this through the shell once for each episode: it exits with 0 to pass and 1 to fail',
    )
    .option(
      '--tasks <file>',
      'its tasks: an id on each line, or a question file. It gets each in $ROSTRUM_TASK and on standard input',
    )
    .option('--verify <command>', 'your own check of each run, for cascades: it exits with 0 to accept and 1 to reject')
    .option('--id <id>', "the suite's name (default: the file's)")
    .option('--timeout <seconds>', 'how long it may run before it fails (default: 600)', number)
    .option(
      '--replace <name...>',
      'the model under test answers only to these names, and not to all that it asks for',
      list,
    )
    .option('--private', 'keep its tasks and transcripts out of shared reports')
    .option('--question-column <name>', "where a task's prompt is; repeat it to join several", repeated)
    .option('--answer-column <name>', 'where its answer is')
    .option('--keep-column <name>', 'give the program this column, though it looks like an answer', repeated)
    .option('--id-column <name>', 'where its id is')
    .option('--answer-index <0 or 1>', 'answers are positions among the choices, counted from this', number)
    .option('--sheet <name>', "which of a workbook's sheets")
    .addOption(encodingOption())
}
