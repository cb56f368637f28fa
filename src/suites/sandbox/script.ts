import type { QuickJSContext, QuickJSHandle } from 'quickjs-emscripten-core'
import { evaluate, GuestError, takeGlobal, unwrap } from './evaluate.ts'
import prelude from './guest/console.ts?script'
import { LimitError, runInSandbox } from './machine.ts'

const FUEL = 1_000_000_000
const MAX_OUTPUT = 16_000
const NAME = 'script.js'

interface ScriptResult {
  /** What it logged, up to the error if there was one, and then the value of its last expression. */
  output: string
  error?: string
}

/** Runs JavaScript in the sandbox, on a wiped machine. The code's errors are returned, and never thrown. */
export async function runScript(code: string): Promise<ScriptResult> {
  let printed = ''
  const output = (): string =>
    printed.length > MAX_OUTPUT ? `${printed.slice(0, MAX_OUTPUT)}\n[output cut short]` : printed.trimEnd()

  function run(context: QuickJSContext): void {
    const print = context.newFunction('print', (line) => {
      printed += `${context.getString(line).slice(0, MAX_OUTPUT)}\n`
      return printed.length > MAX_OUTPUT + 1 ? context.false : context.true
    })
    context.setProp(context.global, '$print', print)
    evaluate(context, prelude, 'prelude.js', 'global')
    const log = takeGlobal(context, '$print')
    const value = evaluateLeniently(context, code)
    if (context.typeof(value) !== 'undefined') unwrap(context, context.callFunction(log, context.undefined, value))
  }

  try {
    await runInSandbox({ fuel: FUEL, isolated: true }, (machine) => run(machine.newContext()))
    return { output: output() }
  } catch (error) {
    if (error instanceof LimitError) return { output: output(), error: `The script ${error.message}.` }
    if (!(error instanceof GuestError)) throw error
    const line = error.trace.match(/script\.js:(\d+)/)?.[1]
    return { output: output(), error: error.message.slice(0, MAX_OUTPUT) + (line ? ` (line ${line})` : '') }
  }
}

/** Models write `return` and `await` at the top level, which only a function's body allows. */
function evaluateLeniently(context: QuickJSContext, code: string): QuickJSHandle {
  const compiles = (text: string): boolean => !context.evalCode(text, NAME, { type: 'global', compileOnly: true }).error
  const asBody = `(async () => {${code}\n})()`
  return evaluate(context, !compiles(code) && compiles(asBody) ? asBody : code, NAME, 'global')
}
