import { conversationOf, errorResult, repliesIn } from '../environment.ts'
import { untoldFacts } from '../grading/facts.ts'
import type { Environment, EpisodeStart, Suite, ToolResult } from '../suite.ts'
import { ENGLISH } from '../tool-calls/error-messages.ts'
import { parseToolCall } from '../tool-calls/signatures.ts'
import { createEngine, type Engine, type ModuleMetadata } from './engine.ts'
import { EMPTY_OVERLAY } from './overlay.ts'
import type { SuiteModule } from './published-types.ts'

type Identity = Pick<Suite, 'id' | 'version' | 'kind'>
type Operation = Exclude<keyof Engine, 'metadata'>

/** An engine whose methods may be asynchronous, as they are when it runs in the sandbox. */
export type EngineClient = {
  [Name in Operation]: (
    ...input: Parameters<Engine[Name]>
  ) => ReturnType<Engine[Name]> | Promise<ReturnType<Engine[Name]>>
}

/** A suite from one of the project's own modules, which runs outside the sandbox. */
export function builtInSuite<State extends object>(
  id: string,
  version: string,
  module: SuiteModule<State>,
  errors = ENGLISH,
): Suite {
  const engine = createEngine(module, { errors })
  return moduleSuite(engine, engine.metadata(), { id, version, kind: 'built-in' }, errors)
}

export function moduleSuite(engine: EngineClient, module: ModuleMetadata, identity: Identity, errors = ENGLISH): Suite {
  const { system, userSystem, errorField, tools, ...fields } = module
  const refused = (problem: string): ToolResult => errorResult(problem, errorField)

  async function open({ task, seed }: EpisodeStart): Promise<Environment> {
    let overlay = EMPTY_OVERLAY
    return {
      ...conversationOf({ system, userSystem, ...(await engine.open({ task, seed })) }),
      tools,
      refuse: (problem) => refused(errors.rejected(problem)).content,
      async call({ name, arguments: argumentText }): Promise<ToolResult> {
        const parsed = parseToolCall(tools, name, argumentText, errors)
        if ('problem' in parsed) return refused(parsed.problem)
        const result = await engine.call({ task, seed, overlay, name, args: parsed.args })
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
      verify: module.hasVerify
        ? async ({ messages }) => engine.verify({ task, seed, overlay, replies: repliesIn(messages) })
        : undefined,
      scripts: async () => engine.scripts({ task, seed }),
    }
  }

  return { ...identity, ...fields, open }
}
