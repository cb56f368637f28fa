import { messageOf, oneOf, quote } from '../../errors.ts'
import type { ToolDefinition } from '../../scoring/messages.ts'
import type { SuiteModule } from '../module.ts'
import { argumentChecker, NO_PARAMETERS, signatureOf } from './arguments.ts'
import { isExhaustion, ModuleFault, rejectPromise } from './fault.ts'
import { type Base, draftOf, type Overlay } from './state.ts'

export type Performed = { content: string; isText: boolean; overlay: Overlay } | { problem: string; thrown?: unknown }

export interface Toolbox {
  definitions: ToolDefinition[]
  perform(base: Base, overlay: Overlay, name: string, args: Record<string, unknown>): Performed
}

export function unknownTool(name: string, known: string[]): string {
  return `There is no tool ${quote(name)}. The tools are ${oneOf(known, 64)}.`
}

export function toolboxOf(tools: SuiteModule['tools']): Toolbox {
  const prepared = new Map(
    Object.entries(tools).map(([name, tool]) => {
      const parameters: Record<string, unknown> = { ...NO_PARAMETERS, ...tool.parameters }
      try {
        return [name, { tool, parameters, check: argumentChecker(parameters) }]
      } catch (error) {
        throw new ModuleFault(`Tool ${quote(name)}: ${messageOf(error)}.`, tool.run)
      }
    }),
  )

  function perform(base: Base, overlay: Overlay, name: string, args: Record<string, unknown>): Performed {
    const entry = prepared.get(name)
    if (!entry) return { problem: unknownTool(name, [...prepared.keys()]) }
    const reading = entry.check(args)
    if ('problem' in reading) return { problem: `${reading.problem} ${signatureOf(name, entry.parameters)}` }

    const draft = draftOf(base, overlay)
    let result: unknown
    try {
      result = entry.tool.run(draft.state, reading.args)
    } catch (thrown) {
      if (isExhaustion(thrown)) throw thrown
      return { problem: messageOf(thrown), thrown }
    }
    rejectPromise(result, `Tool ${quote(name)}`, entry.tool.run)
    const content = typeof result === 'string' ? result : (JSON.stringify(result) ?? 'null')
    return { content, isText: typeof result === 'string', overlay: draft.commit() }
  }

  const definitions = [...prepared].map(([name, { tool, parameters }]): ToolDefinition => {
    return { type: 'function', function: { name, description: tool.description, parameters } }
  })
  return { definitions, perform }
}
