// Executes a module's tools and solutions against an overlay of its state.
import { messageOf, quote } from '../../core/errors.ts'
import { isJsonObject } from '../../core/json.ts'
import type { Script } from '../../models/model.ts'
import { isOutOfResources, ModuleError, rejectPromise } from '../errors.ts'
import { cloneJson } from '../json.ts'
import { applyOverlay, EMPTY_OVERLAY, type Overlay, overlayBetween } from './overlay.ts'
import type { Call, Fact, Solution, SuiteModule } from './published-types.ts'
import { copyOnWrite, unwrapProxies } from './state-proxy.ts'

export type ToolExecution =
  { content: string; isText: boolean; overlay: Overlay } | { problem: string; thrown?: unknown }

export interface ToolInvocation {
  overlay: Overlay
  name: string
  args: Record<string, unknown>
}

/** Runs a tool on the state that `base` and the overlay make together. `args` must already have been validated. */
export function executeTool(tools: SuiteModule['tools'], base: object, call: ToolInvocation): ToolExecution {
  const { overlay, name, args } = call
  const before = applyOverlay(base, overlay)
  const state = copyOnWrite(before)
  let result: unknown
  try {
    result = tools[name]?.run(state, args)
  } catch (thrown) {
    if (isOutOfResources(thrown)) throw thrown
    return { problem: messageOf(thrown), thrown }
  }
  rejectPromise(result, `Tool ${quote(name)}`, tools[name]?.run)
  const content = typeof result === 'string' ? result : (JSON.stringify(result) ?? 'null')
  const after = unwrapProxies(state)
  const isText = typeof result === 'string'
  return { content, isText, overlay: after === before ? overlay : overlayBetween(base, after) }
}

export interface ExecutedSolution {
  script: Script
  overlay: Overlay
  facts: Fact[]
}

type RunTool = (call: ToolInvocation) => ToolExecution

/** Runs a task's `solve` or `mistake` against the tools, through the same checks as a model's calls. */
export function executeSolution(what: 'solve' | 'mistake', solution: Solution, runTool: RunTool): ExecutedSolution {
  const calls: Script['calls'] = []
  let overlay: Overlay = EMPTY_OVERLAY

  const call: Call = <Result>(name: string, given: unknown = {}): Result => {
    const args = cloneJson(given)
    if (!isJsonObject(args)) throw new Error(`The arguments of ${name} must be an object, not ${quote(args)}.`)
    calls.push({ name, arguments: args })
    const execution = runTool({ overlay, name, args })
    if ('problem' in execution) {
      throw new Error(`${name}(${quote(args)}) was refused: ${execution.problem}`, { cause: execution.thrown })
    }
    overlay = execution.overlay
    return execution.isText ? (execution.content as Result) : JSON.parse(execution.content)
  }

  let returned: unknown
  try {
    returned = solution(call)
  } catch (error) {
    if (error instanceof ModuleError || isOutOfResources(error)) throw error
    const inTool = error instanceof Error && error.cause instanceof Error ? error.cause : undefined
    throw new ModuleError(`${what} failed: ${messageOf(error)}`, inTool ?? error)
  }

  const facts = [rejectPromise(returned, what, solution) ?? []].flat()
  if (!facts.every(isFact)) {
    const remedy = 'Return only what a reply must say (text, a number, or a list of them), or nothing.'
    throw new ModuleError(`${what} returned ${quote(returned)}. ${remedy}`, solution)
  }
  return { script: { calls, reply: facts.length > 0 ? facts.join('; ') : 'Done.' }, overlay, facts }
}

function isFact(value: unknown): value is Fact {
  return typeof value === 'string' ? value.trim() !== '' : Number.isFinite(value)
}
