import { messageOf, quote } from '../../core/errors.ts'
import type { ToolDefinition } from '../../core/messages.ts'
import type { SuiteModule } from '../module.ts'
import type { CallErrors } from './call-errors.ts'
import { draftOf, settle } from './draft.ts'
import { isExhaustion, rejectPromise } from './fault.ts'
import { type Overlay, overlayBetween, withOverlay } from './overlay.ts'
import { signaturesOf } from './signatures.ts'

export type Performed = { content: string; isText: boolean; overlay: Overlay } | { problem: string; thrown?: unknown }

export interface Toolbox {
  definitions: ToolDefinition[]
  perform(base: object, overlay: Overlay, name: string, args: Record<string, unknown>): Performed
}

export function toolboxOf(tools: SuiteModule['tools'], errors: CallErrors): Toolbox {
  const { definitions, check } = signaturesOf(
    Object.entries(tools).map(([name, tool]) => ({ name, ...tool })),
    errors,
  )

  function perform(base: object, overlay: Overlay, name: string, args: Record<string, unknown>): Performed {
    const reading = check(name, args)
    if ('problem' in reading) return reading

    const before = withOverlay(base, overlay)
    const draft = draftOf(before)
    let result: unknown
    try {
      result = tools[name]?.run(draft, reading.args)
    } catch (thrown) {
      if (isExhaustion(thrown)) throw thrown
      return { problem: messageOf(thrown), thrown }
    }
    rejectPromise(result, `Tool ${quote(name)}`, tools[name]?.run)
    const content = typeof result === 'string' ? result : (JSON.stringify(result) ?? 'null')
    const after = settle(draft)
    return {
      content,
      isText: typeof result === 'string',
      overlay: after === before ? overlay : overlayBetween(base, after),
    }
  }

  return { definitions, perform }
}
