import { quote } from '../../errors.ts'
import { isFields, parseJson, stringOf } from './json.ts'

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
  const value = written.trim() === '' ? null : parseJson(written)
  if (isFields(value)) return written
  if (value === null || value === '') {
    repairs.add('empty_arguments')
    return '{}'
  }
  if (typeof value !== 'string' || !isFields(parseJson(value))) return undefined
  repairs.add('double_encoded_arguments')
  return value
}

/** Providers refuse a history in which a call's name has other characters than these. */
export function echoableName(name: string): string {
  return name.replace(/[^\w.:-]/g, '_').slice(0, 128) || NAMELESS
}

/** Reads `{"name": …, "arguments": …}`, which is how open models write a call. */
export function readWrittenCall(text: string): WrittenCall {
  const call = parseJson(text)
  if (!isFields(call) || !stringOf(call.name)) {
    const [, name = NAMELESS] = /"name"\s*:\s*"([\w.-]+)"/.exec(text) ?? []
    return { name, written: text, problem: 'The tool call is not a JSON object with a name and arguments.' }
  }
  const values = call.arguments ?? call.parameters ?? ''
  return { name: stringOf(call.name), written: typeof values === 'string' ? values : JSON.stringify(values) }
}

/** Takes the `<tool_call>` blocks out of a text. A block that is never closed runs to the next one, or the end. */
export function liftCalls(text: string, offered: readonly string[]): { calls: WrittenCall[]; rest: string } {
  const [before = '', ...blocks] = text.split('<tool_call>')
  let rest = before
  const calls = blocks.map((block) => {
    const [inside = '', ...after] = block.split('</tool_call>')
    rest += after.join('')
    const call = readWrittenCall(inside.trim())
    if (call.problem || offered.includes(call.name)) return call
    return { ...call, problem: `There is no tool named ${quote(call.name)}.` }
  })
  return { calls, rest: rest.trim() }
}
