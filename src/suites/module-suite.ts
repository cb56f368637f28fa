import { conversationOf, repliesIn } from './conversation.ts'
import type { SuiteModule } from './module.ts'
import { type CallErrors, ENGLISH } from './runtime/call-errors.ts'
import { createEngine, type Engine, type Outline } from './runtime/engine.ts'
import { untoldFacts } from './runtime/facts.ts'
import { UNTOUCHED } from './runtime/overlay.ts'
import { readCall } from './runtime/signatures.ts'
import type { Environment, Start, Suite, ToolResult } from './suite.ts'

export type ModuleSuite = Suite & Pick<Outline, 'fixedTasks'>

type Identity = Pick<Suite, 'id' | 'version' | 'kind'>
type Operation = Exclude<keyof Engine, 'outline'>

/** An engine that may have to be waited for, as the sandbox's does. */
export type EngineClient = {
  [Name in Operation]: (
    ...input: Parameters<Engine[Name]>
  ) => ReturnType<Engine[Name]> | Promise<ReturnType<Engine[Name]>>
}

/** A tool's result, and whether it changed the state, even where the outcome does not look. */
export interface StepResult extends ToolResult {
  changed?: boolean
}

/** A suite from one of the project's own modules, which runs outside the sandbox. */
export function builtInSuite<State extends object>(
  id: string,
  version: string,
  module: SuiteModule<State>,
  errors = ENGLISH,
): ModuleSuite {
  const engine = createEngine(module, { errors })
  return suiteOver(engine, engine.outline(), { id, version, kind: 'built-in' }, errors)
}

export function suiteOver(engine: EngineClient, outline: Outline, identity: Identity, errors = ENGLISH): ModuleSuite {
  const { system, userSystem, errorField, tools, ...shown } = outline
  return { ...identity, ...shown, open: (start) => openEnvironment(engine, outline, start, errors) }
}

async function openEnvironment(
  engine: EngineClient,
  outline: Outline,
  { task, seed }: Start,
  errors: CallErrors,
): Promise<Environment> {
  const { system, userSystem, errorField, tools } = outline
  const refuse = (problem: string): string => JSON.stringify({ [errorField]: problem })
  const refused = (problem: string): ToolResult => ({ content: refuse(problem), failed: true })
  let overlay = UNTOUCHED

  return {
    ...conversationOf({ system, userSystem, ...(await engine.open({ task, seed })) }),
    tools,
    refuse: (problem) => refuse(errors.rejected(problem)),
    async call({ name, arguments: written }): Promise<StepResult> {
      const reading = readCall(tools, name, written, errors)
      if ('problem' in reading) return refused(reading.problem)
      const result = await engine.call({ task, seed, overlay, name, args: reading.args })
      if ('problem' in result) return refused(result.problem)
      const changed = result.overlay !== overlay
      overlay = result.overlay
      return { content: result.content, failed: false, changed }
    },
    async grade({ messages, addedToolCalls: logged = [] }) {
      // Results stay out, since a long run of searches could fill the sandbox's memory.
      const addedToolCalls = logged.map(({ result: _, position: __, ...call }) => call)
      const { facts, passed, ...states } = await engine.compare({ task, seed, overlay, addedToolCalls })
      const untold = untoldFacts(facts, repliesIn(messages))
      return { passed: passed && untold.length === 0, ...states, untold }
    },
    scripts: async () => engine.scripts({ task, seed }),
  }
}
