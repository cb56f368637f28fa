import { messageOf, quote } from '../../core/errors.ts'
import type { Script } from '../../models/model.ts'
import type { Call, Fact, Solution } from '../module.ts'
import { isExhaustion, ModuleFault, rejectPromise } from './fault.ts'
import { isObject, plain } from './json.ts'
import { type Overlay, UNTOUCHED } from './overlay.ts'
import type { Performed } from './toolbox.ts'

/** A solution, executed. */
export interface ExecutedSolution {
  script: Script
  overlay: Overlay
  facts: Fact[]
}

type Perform = (overlay: Overlay, name: string, args: Record<string, unknown>) => Performed

/** Runs a task's `solve` or `mistake` against the tools, through the same checks as a model's calls. */
export function play(what: 'solve' | 'mistake', solution: Solution, perform: Perform): ExecutedSolution {
  const calls: Script['calls'] = []
  let overlay: Overlay = UNTOUCHED

  const call: Call = <Result>(name: string, given: unknown = {}): Result => {
    const args = plain(given)
    if (!isObject(args)) throw new Error(`The arguments of ${name} must be an object, not ${quote(args)}.`)
    calls.push({ name, arguments: args })
    const performed = perform(overlay, name, args)
    if ('problem' in performed) {
      throw new Error(`${name}(${quote(args)}) was refused: ${performed.problem}`, { cause: performed.thrown })
    }
    overlay = performed.overlay
    return performed.isText ? (performed.content as Result) : JSON.parse(performed.content)
  }

  let returned: unknown
  try {
    returned = solution(call)
  } catch (error) {
    if (error instanceof ModuleFault || isExhaustion(error)) throw error
    const inTool = error instanceof Error && error.cause instanceof Error ? error.cause : undefined
    throw new ModuleFault(`${what} failed: ${messageOf(error)}`, inTool ?? error)
  }

  const facts = [rejectPromise(returned, what, solution) ?? []].flat()
  if (!facts.every(isFact)) {
    const remedy = 'Return only what a reply must say (text, a number, or a list of them), or nothing.'
    throw new ModuleFault(`${what} returned ${quote(returned)}. ${remedy}`, solution)
  }
  return { script: { calls, reply: facts.length > 0 ? facts.join('; ') : 'Done.' }, overlay, facts }
}

function isFact(value: unknown): value is Fact {
  return typeof value === 'string' ? value.trim() !== '' : Number.isFinite(value)
}
