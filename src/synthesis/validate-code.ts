// Validates the tools and the tasks that the author writes, by running them in the sandbox.

import { oneOf, quote } from '../core/errors.ts'
import { checkSuite, type Problem } from '../suites/check/check-suite.ts'
import { playScript, withEnvironment } from '../suites/check/play-script.ts'
import { SuiteError } from '../suites/errors.ts'
import { unstoredSuite } from '../suites/module/sandboxed-suite.ts'
import type { Environment, Suite } from '../suites/suite.ts'
import { blocksIn, longestBlock } from './author.ts'
import { DraftError, type Filter, newTaskDraft, type Synthesis, type TaskDraft } from './draft.ts'
import { literal, moduleSource } from './module-source.ts'

const DEMO = /^(?:export )?function demo\b/m
/** What an author may put before an object literal, and an id of its own at the start of it. */
const TASK_START = /^(?:\/\/.*\n|\s)*(?:export default |(?:export )?const \w+ = )?\(?\{(?:\s*id: *(['"]).*?\1,)?/

/** The author has never seen the assembled module, so it is shown the line and not its number. */
function withSourceLine(source: string, problem: string, line: number | undefined): string {
  const text = line === undefined ? undefined : source.split('\n')[line - 1]?.trim()
  return text ? `${problem}\nAt or below: ${text.slice(0, 300)}` : problem
}

/** Loads a module and runs `work`. A bug in the module becomes an error that goes back to the author. */
async function withModule<Result>(source: string, work: (suite: Suite) => Promise<Result>): Promise<Result> {
  let filter: Filter = 'unreadable'
  try {
    const suite = await unstoredSuite(source)
    filter = 'referenceFails'
    return await work(suite)
  } catch (error) {
    if (error instanceof SuiteError)
      throw new DraftError(withSourceLine(source, error.problem, error.location?.line), filter)
    throw error
  }
}

async function checkDemo(environment: Environment): Promise<void> {
  const tools = environment.tools.map((tool) => tool.function)
  const undescribed = tools.filter(({ description }) => !description).map(({ name }) => name)
  if (undescribed.length > 0) throw new DraftError(`These tools have no description: ${oneOf(undescribed)}.`)
  const { solution } = await environment.scripts()
  const uncalled = tools.map(({ name }) => name).filter((name) => !solution.calls.some((call) => call.name === name))
  if (uncalled.length > 0) throw new DraftError(`demo never calls ${oneOf(uncalled)}. It must call every tool.`)
  const { results } = await playScript(environment, solution)
  if (!results.some(({ changed }) => changed)) {
    throw new DraftError('No call in demo changes the state. A tool must change `state` itself, and not a copy of it.')
  }
}

/** The code of the tools, without the demonstration that proved them. */
export async function acceptTools(reply: string, { input, draft }: Synthesis): Promise<string> {
  const code = blocksIn(reply).join('\n\n')
  const demoAt = code.search(DEMO)
  if (demoAt < 0) throw new DraftError('There is no `function demo(call)` after the tools.')
  const tools = code.slice(0, demoAt).trim()
  const demo = code.slice(demoAt, code.lastIndexOf('}') + 1).replace(/^export /, '')
  // The demo gets a scope of its own, so that the tools cannot depend on it.
  const demoTask = `{ id: 'demo', prompt: 'demo', solve(call) { (\n${demo}\n)(call) } }`
  const source = moduleSource({ input, draft: { ...draft, tools } }, [{ ...newTaskDraft('demo', ''), code: demoTask }])
  await withModule(source, (suite) => withEnvironment(suite, { task: 'demo', episode: 'draft' }, checkDemo))
  return tools
}

function toDraftError(source: string, { kind, message, line }: Problem): DraftError {
  const problem = message.replace(/^(\S+:\d+: )?task "[^"]*": /, '')
  if (kind === 'idle_passes') return new DraftError(problem, 'idlePasses')
  return new DraftError(kind === 'crashes' ? withSourceLine(source, problem, line) : problem, 'referenceFails')
}

/** Rejects a task whose solution calls no tool, or that is passed by repeating its prompt. */
async function checkNeedsTools(environment: Environment, prompt: string): Promise<void> {
  const { solution } = await environment.scripts()
  if (solution.calls.length === 0) throw new DraftError('Its solution calls no tool.', 'idlePasses')
  if (!(await playScript(environment, { calls: [], reply: prompt })).grade.passed) return
  const problem = `It changes nothing, and its prompt gives away the answer, ${quote(solution.reply)}.`
  throw new DraftError(problem, 'idlePasses')
}

/** A task's object literal, under the id that it was given. */
export async function acceptTask(reply: string, synthesis: Synthesis, task: TaskDraft): Promise<string> {
  const block = longestBlock(reply)
  const [prefix] = block.match(TASK_START) ?? []
  if (!prefix)
    throw new DraftError('It must be one object literal, with nothing before it. Keep any helpers inside solve.')
  const fields = block.slice(prefix.length, block.lastIndexOf('}')).trim()
  const code = `{\n  id: ${literal(task.id)},\n  ${fields}\n}`
  const source = moduleSource(synthesis, [{ ...task, code }])

  await withModule(source, async (suite) => {
    const [written, ...others] = suite.tasks
    if (written?.id !== task.id || written.needs || suite.hasVariants || others.length > 0) {
      throw new DraftError('Write one task, with the fields summary, prompt and solve and no others.')
    }
    const { errors, warnings } = await checkSuite(suite)
    // No model could pass a task that takes more turns than it has, or must repeat a tool's "ok".
    const [problem] = [...errors, ...warnings.filter(({ kind }) => ['too_few_turns', 'result_as_fact'].includes(kind))]
    if (problem) throw toDraftError(source, problem)
    const start = { task: task.id, episode: 'draft' }
    await withEnvironment(suite, start, (environment) => checkNeedsTools(environment, written.prompt))
  })
  const duplicate = synthesis.draft.tasks?.find((other) => other.code?.endsWith(`${fields}\n}`))
  if (duplicate) throw new DraftError(`It is the same as the task ${quote(duplicate.id)}. Write another.`)
  return code
}
