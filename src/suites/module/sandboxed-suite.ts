import type { QuickJSContext, QuickJSHandle } from 'quickjs-emscripten-core'
import { quote } from '../../core/errors.ts'
import { SuiteError } from '../errors.ts'
import { evaluate, GuestError, takeGlobal, unwrap } from '../sandbox/evaluate.ts'
import { LimitError, type Machine, runInSandbox } from '../sandbox/machine.ts'
import type { Suite, SuiteIdentity } from '../suite.ts'
import type { GuestResponse, LoadedModule } from './guest/main.ts'
import guestProgram from './guest/main.ts?script'
import { type EngineClient, moduleSuite } from './module-suite.ts'
import { readSource, SOURCE_NAME } from './source-map.ts'

/** The fuel for one tool call, variant or grading. The whole isolate is blocked while it runs. */
const FUEL = 400_000_000
const LOADING_FUEL = 1_200_000_000
/** Characters in a tool's result plus the episode's overlay. Hundreds of episodes hold theirs in one isolate. */
const MAX_RESPONSE = 500_000
const MAX_METADATA = 8_000_000

/** A module that is loaded in the machine. */
interface Guest {
  loaded: LoadedModule
  invoke(operation: string, input: unknown): unknown
}

/** Keyed by source code, so that a suite that is opened twice is loaded once. */
const guestsByMachine = new WeakMap<Machine, Map<string, Guest>>()

/** Like a LimitError, but the machine needs no reset. */
class OversizedError extends Error {}

function readResponse<Value>(context: QuickJSContext, handle: QuickJSHandle, limit: number): Value {
  const text = handle.consume((string) => context.getString(string))
  if (text.length > limit)
    throw new OversizedError(`gave over ${limit} characters, counting the episode's changes to the state`)
  const response: GuestResponse<Value> = JSON.parse(text)
  if ('value' in response) return response.value
  if (response.exhausted) throw new LimitError(/stack/i.test(response.fault) ? 'stack' : 'memory')
  throw new GuestError(response.fault, response.trace)
}

function load(machine: Machine, code: string): Guest {
  const context = machine.newContext()
  evaluate(context, guestProgram, 'runtime.js', 'global')
  const [loadModule, invoke] = [takeGlobal(context, '$load'), takeGlobal(context, '$invoke')]
  const call = (target: QuickJSHandle, ...args: QuickJSHandle[]): QuickJSHandle => {
    const result = context.callFunction(target, context.undefined, ...args)
    for (const argument of args) argument.dispose()
    return unwrap(context, result)
  }
  return {
    loaded: readResponse(context, call(loadModule, evaluate(context, code, SOURCE_NAME, 'module')), MAX_METADATA),
    invoke(operation, input) {
      const response = call(invoke, context.newString(operation), context.newString(JSON.stringify(input)))
      return readResponse(context, response, MAX_RESPONSE)
    },
  }
}

function guestOn(machine: Machine, code: string): Guest {
  const guests = guestsByMachine.get(machine) ?? new Map<string, Guest>()
  const guest = guests.get(code) ?? load(machine, code)
  guestsByMachine.set(machine, guests.set(code, guest))
  return guest
}

/** Loads the source of an ES module. Throws a SuiteError, as does every later step, for a bug in the module. */
export async function sandboxedSuite(module: SuiteIdentity & { source: string }): Promise<Suite> {
  const { code, locate } = readSource(module.source)

  /** `what` and `trace` locate an error that has no stack trace of its own. */
  async function withGuest<Result>(what: string, job: (guest: Guest) => Result, trace = ''): Promise<Result> {
    try {
      return await runInSandbox({ fuel: LOADING_FUEL }, (machine) => {
        const guest = guestOn(machine, code)
        // The same fuel whether or not the module had to be loaded again first.
        machine.refuel(FUEL)
        return job(guest)
      })
    } catch (error) {
      if (error instanceof LimitError || error instanceof OversizedError)
        throw new SuiteError(`${what} ${error.message}.`, locate(trace))
      if (error instanceof GuestError)
        throw new SuiteError(withRemedy(error.message), locate(`${error.trace}\n${trace}`))
      throw error
    }
  }

  const { metadata, traces } = await withGuest('Loading the module', ({ loaded }) => loaded)
  const [tasks, tools] = [new Map(traces.tasks), new Map(traces.tools)]
  const invoke = <Result>(operation: string, input: unknown, what: string, trace?: string): Promise<Result> =>
    withGuest(what, (guest) => guest.invoke(operation, input) as Result, trace)

  const engine: EngineClient = {
    open: (instance) => invoke('open', instance, 'Drawing the variant', tasks.get(instance.task)),
    call: (request) => invoke('call', request, `Tool ${quote(request.name)}`, tools.get(request.name)),
    scripts: (instance) =>
      invoke('scripts', instance, 'The solution, or a tool that it calls,', tasks.get(instance.task)),
    verify: (request) => invoke('verify', request, 'verify'),
    compare: (request) => invoke('compare', request, 'Grading', tasks.get(request.task)),
  }
  const checkHints = { ...metadata.checkHints, locateTask: (task: string) => locate(tasks.get(task) ?? '') }
  return moduleSuite(engine, { ...metadata, checkHints }, { id: module.id, version: module.version, kind: 'module' })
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

/** A module that is loaded only to be checked. */
export const unstoredSuite = (source: string): Promise<Suite> =>
  sandboxedSuite({ id: 'draft', version: 'draft', source })
