import type { QuickJSContext, QuickJSHandle } from 'quickjs-emscripten-core'
import { quote } from '../../core/errors.ts'
import { type EngineClient, type ModuleSuite, suiteOver } from '../module-suite.ts'
import { type SourceLocation, SuiteError } from '../problem.ts'
import { evaluate, Thrown, takeGlobal, unwrap } from './evaluate.ts'
import runtime from './guest/engine-entry.ts?script'
import { type Answer, type Loaded, SOURCE_NAME } from './guest/protocol.ts'
import { LimitError, type Machine, onMachine } from './machine.ts'
import { readSource } from './places.ts'

/** For each call, draw or grading. The whole isolate waits while it burns. */
const FUEL = 400_000_000
const LOADING_FUEL = 1_200_000_000
/** A tool's result together with the episode's changes. Hundreds of episodes hold theirs in one isolate. */
const MAX_ANSWER = 500_000
const MAX_OUTLINE = 8_000_000

export interface SandboxedSuite extends ModuleSuite {
  /** Where a task's solution is written. */
  placeOf(task: string): SourceLocation | undefined
}

/** A module that is loaded in the machine. */
interface Guest {
  loaded: Loaded
  ask(operation: string, input: unknown): unknown
}

/** By their code, so that a suite that is opened twice is loaded once. */
const guestsOf = new WeakMap<Machine, Map<string, Guest>>()

/** Like a LimitError, but the machine is unharmed. */
class Oversized extends Error {}

function readAnswer<Value>(context: QuickJSContext, handle: QuickJSHandle, limit: number): Value {
  const text = handle.consume((string) => context.getString(string))
  if (text.length > limit)
    throw new Oversized(`gave over ${limit} characters, counting the episode's changes to the state`)
  const answer: Answer<Value> = JSON.parse(text)
  if ('value' in answer) return answer.value
  if (answer.exhausted) throw new LimitError(/stack/i.test(answer.fault) ? 'stack' : 'memory')
  throw new Thrown(answer.fault, answer.trace)
}

function load(machine: Machine, code: string): Guest {
  const context = machine.newContext()
  evaluate(context, runtime, 'runtime.js', 'global')
  const [loadModule, ask] = [takeGlobal(context, '$load'), takeGlobal(context, '$ask')]
  const call = (target: QuickJSHandle, ...args: QuickJSHandle[]): QuickJSHandle => {
    const outcome = context.callFunction(target, context.undefined, ...args)
    for (const argument of args) argument.dispose()
    return unwrap(context, outcome)
  }
  return {
    loaded: readAnswer(context, call(loadModule, evaluate(context, code, SOURCE_NAME, 'module')), MAX_OUTLINE),
    ask(operation, input) {
      const answer = call(ask, context.newString(operation), context.newString(JSON.stringify(input)))
      return readAnswer(context, answer, MAX_ANSWER)
    },
  }
}

function guestOn(machine: Machine, code: string): Guest {
  const guests = guestsOf.get(machine) ?? new Map<string, Guest>()
  const guest = guests.get(code) ?? load(machine, code)
  guestsOf.set(machine, guests.set(code, guest))
  return guest
}

/** Loads the source of an ES module. Throws a SuiteError, as does every later step, for a fault of the module's own. */
export async function sandboxedSuite(module: { id: string; version: string; source: string }): Promise<SandboxedSuite> {
  const { code, placeOf } = readSource(module.source)

  /** `what` and `trace` tell where to look when the fault itself cannot. */
  async function enter<Result>(
    what: string,
    trace: string | undefined,
    job: (guest: Guest) => Result,
  ): Promise<Result> {
    try {
      return await onMachine({ fuel: LOADING_FUEL }, (machine) => {
        const guest = guestOn(machine, code)
        // The same allowance whether or not the module had to be loaded again first.
        machine.refuel(FUEL)
        return job(guest)
      })
    } catch (error) {
      if (error instanceof LimitError || error instanceof Oversized)
        throw new SuiteError(`${what} ${error.message}.`, placeOf(trace ?? ''))
      if (error instanceof Thrown) throw new SuiteError(withRemedy(error.message), placeOf(`${error.trace}\n${trace}`))
      throw error
    }
  }

  const { outline, traces } = await enter('Loading the module', undefined, ({ loaded }) => loaded)
  const [tasks, tools] = [new Map(traces.tasks), new Map(traces.tools)]
  const ask = <Result>(operation: string, input: unknown, what: string, trace?: string): Promise<Result> =>
    enter(what, trace, (guest) => guest.ask(operation, input) as Result)

  const engine: EngineClient = {
    open: (draw) => ask('open', draw, 'Drawing the variant', tasks.get(draw.task)),
    call: (request) => ask('call', request, `Tool ${quote(request.name)}`, tools.get(request.name)),
    scripts: (draw) => ask('scripts', draw, 'The solution, or a tool that it calls,', tasks.get(draw.task)),
    compare: (request) => ask('compare', request, 'Grading', tasks.get(request.task)),
  }
  const suite = suiteOver(engine, outline, { id: module.id, version: module.version, kind: 'module' })
  return { ...suite, placeOf: (task) => placeOf(tasks.get(task) ?? '') }
}

function withRemedy(message: string): string {
  if (/could not load module/.test(message)) {
    return `${message}. The source must be one file without imports: \`rostrum suites add\` bundles it.`
  }
  if (/\b(fetch|require|process|setTimeout|crypto|Intl)'? is not defined/.test(message)) {
    return `${message}. The sandbox has plain JavaScript only, with no network, files or timers. A hosted suite has them.`
  }
  return message
}
