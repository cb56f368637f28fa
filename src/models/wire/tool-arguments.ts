import { quote } from '../../core/errors.ts'
import { isJsonObject, stringOf, tryParseJson } from '../../core/json.ts'
import { type QuoteState, quoteStateAfter, UNQUOTED } from './quoting.ts'

/** The name given to a call so broken that it names no tool. */
const NAMELESS = 'invalid_tool_call'

/** A call as the model wrote it. With a `problem` it must not run. */
export interface WrittenCall {
  name: string
  written: string
  problem?: string
}

/** A call's arguments as the JSON of an object, or undefined if reading them would take a guess. */
export function readArguments(written: string, repairs: Set<string>): string | undefined {
  const value = written.trim() === '' ? null : tryParseJson(written)
  if (isJsonObject(value)) return written
  if (value === null || value === '') {
    repairs.add('empty_arguments')
    return '{}'
  }
  if (typeof value !== 'string' || !isJsonObject(tryParseJson(value))) return undefined
  repairs.add('double_encoded_arguments')
  return value
}

/** Providers refuse a history in which a call's name has other characters than these. */
export function echoableName(name: string): string {
  return name.replace(/[^\w.:-]/g, '_').slice(0, 128) || NAMELESS
}

/** Reads `{"name": …, "arguments": …}`, which is how open models write a call. */
export function readWrittenCall(text: string): WrittenCall {
  const call = tryParseJson(text)
  if (!isJsonObject(call) || !stringOf(call.name)) {
    const [, name = NAMELESS] = /"name"\s*:\s*"([\w.-]+)"/.exec(text) ?? []
    return { name, written: text, problem: 'The tool call is not a JSON object with a name and arguments.' }
  }
  const values = call.arguments ?? call.parameters ?? ''
  return { name: stringOf(call.name), written: typeof values === 'string' ? values : JSON.stringify(values) }
}

/** A tag in quotes is text. So is one that opens no readable call, in a code block or in the middle of a sentence. */
function isQuotation({ quoted, fenced, startsLine }: QuoteState, inside: string, call: WrittenCall): boolean {
  if (quoted) return true
  return call.problem !== undefined && (fenced || !(startsLine || /^[{[<]/.test(inside)))
}

/**
 * Takes the `<tool_call>` blocks out of `text`, which follows `before` in the reply. A block that is never closed runs
 * to the next one, or the end.
 */
export function liftCalls(
  before: string,
  text: string,
  offered: readonly string[],
): { calls: WrittenCall[]; rest: string } {
  const [opening = '', ...blocks] = text.split('<tool_call>')
  const calls: WrittenCall[] = []
  let rest = opening
  let quoteState = quoteStateAfter(UNQUOTED, before + opening)
  for (const block of blocks) {
    const [inside = '', ...after] = block.split('</tool_call>')
    const call = readWrittenCall(inside.trim())
    const isText = isQuotation(quoteState, inside.trim(), call)
    const kept = isText ? `<tool_call>${block}` : after.join('')
    rest += kept
    quoteState = quoteStateAfter(quoteState, kept)
    if (isText) continue
    const isUnknown = !call.problem && !offered.includes(call.name)
    calls.push(isUnknown ? { ...call, problem: `There is no tool named ${quote(call.name)}.` } : call)
  }
  return { calls, rest: calls.length > 0 ? rest.trim() : rest }
}
