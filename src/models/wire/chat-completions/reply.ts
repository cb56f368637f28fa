import type { Usage } from '../../../core/call.ts'
import { amountOf, type Fields, fieldsOf, isJsonObject, stringOf, tryParseJson } from '../../../core/json.ts'
import { LIMITS } from '../../../core/limits.ts'
import type { ChatRequest } from '../../model.ts'
import { choicesAskedFor } from '../../params.ts'
import { type BodyEnd, readBody } from '../body.ts'
import { classify, type Failure, isToolCallParserError } from '../failure.ts'
import type { ParsedReply, ReadOptions } from '../protocol.ts'
import { readWrittenCall } from '../tool-arguments.ts'
import { type ChoiceBuilder, createChoice, UNFINISHED } from './choice.ts'
import { countsOutput, readStatedCost, readUsage } from './usage.ts'

function offeredTools({ tools, tool_choice }: ChatRequest): string[] {
  if (tool_choice === 'none') return []
  return (tools ?? []).flatMap((tool) => stringOf(fieldsOf(tool.function).name) || [])
}

/** A server parses the conversation's earlier tool calls too, and its complaint may be about one of those. */
function hasBrokenCall({ messages }: ChatRequest): boolean {
  const calls = messages.flatMap(({ tool_calls }) => tool_calls ?? [])
  return calls.some((call) => tryParseJson(call.function.arguments) === undefined)
}

/** Why a body's form or its status makes it no reply. */
export function failureOfBody(end: BodyEnd, response: Response, body: Fields): Failure | undefined {
  if (end.form === 'oversized') return { kind: 'unreadable', serverMessage: 'The reply is too large to read.' }
  if (end.form === 'too_deep') {
    if (!response.ok) return classify('', response)
    return { kind: 'unreadable', serverMessage: `The reply nests more than ${LIMITS.nesting} levels deep.` }
  }
  if (end.form === 'other') {
    if (!response.ok) return classify(end.text, response)
    if (/^[{[:]|^$/.test(end.text)) return { kind: 'cut', serverMessage: 'The body ended before its JSON did.' }
    return { ...classify(end.text, response), kind: 'address' }
  }
  return response.ok ? undefined : classify(body, response)
}

/** Why a body that holds no error is still no reply. */
function failureOfChoices(
  end: BodyEnd,
  builders: ChoiceBuilder[],
  response: Response,
  body: Fields,
): Failure | undefined {
  const labels = builders.map((builder) => builder.label)
  if (end.form === 'stream' && (end.damaged || !(end.done || (labels.length > 0 && labels.every(Boolean))))) {
    return { kind: 'cut', serverMessage: 'The stream ended before the reply did.' }
  }
  if (builders.length === 0) {
    const serverMessage = body.message ?? body.detail ?? body.msg ?? fieldsOf(body.base_resp).status_msg
    return classify({ ...body, message: serverMessage || 'The reply has no choices.' }, response)
  }
  const label = labels.find((each) => UNFINISHED.test(each))
  return label ? classify(`The reply ended with finish_reason "${label}".`, response) : undefined
}

/** Turns another protocol's events, or its whole reply, into the chunks of a chat completion. */
export interface ChunkDecoder {
  decode(value: unknown): unknown[]
  /** Whether the last event has come. */
  isDone(): boolean
}

export async function readReply(
  response: Response,
  request: ChatRequest,
  options: ReadOptions = {},
  decoder?: ChunkDecoder,
): Promise<ParsedReply> {
  const repairs = new Set<string>()
  const offered = offeredTools(request)
  const wanted = choicesAskedFor(request)
  const builders = new Map<number, ChoiceBuilder>()
  const rest: Fields = {}
  let ids: Set<string> | undefined
  let usage: Usage | null = null
  let statedCostUsd: number | undefined
  let failure: Failure | undefined

  function usedIds(): Set<string> {
    ids ??= new Set(request.messages.flatMap(({ tool_calls }) => tool_calls?.map((call) => call.id) ?? []))
    return ids
  }

  function builderAt(index: number): ChoiceBuilder {
    const onDelta = index === 0 ? options.onDelta : undefined
    const builder =
      builders.get(index) ?? createChoice({ offered, usedIds, history: request.messages, repairs, onDelta })
    builders.set(index, builder)
    return builder
  }

  function takeUsage(reported: unknown): void {
    if (!isJsonObject(reported)) return
    // Some streams count the prompt in their first chunk, and only the output in their last.
    const whole = { ...fieldsOf(rest.usage), ...reported }
    usage = readUsage(reported, repairs) ?? readUsage(whole, repairs) ?? usage
    statedCostUsd = readStatedCost(reported) ?? statedCostUsd
    rest.usage = whole
  }

  function onChunk(value: unknown): void {
    const { choices, usage: reported, error, ...others } = fieldsOf(Array.isArray(value) ? value[0] : value)
    const list = Array.isArray(choices) ? choices.filter(isJsonObject) : []
    Object.assign(rest, others)
    takeUsage(reported ?? fieldsOf(others.x_groq).usage ?? list[0]?.usage)
    const fault = [error, list[0]?.error].find((each) =>
      isJsonObject(each) ? Object.values(each).some(Boolean) : each,
    )
    if (fault || others.object === 'error' || others.type === 'error')
      failure ??= classify({ ...others, error: fault }, response)
    if (failure || !response.ok) return
    for (const [position, choice] of list.slice(0, wanted).entries()) {
      const index = wanted === 1 ? 0 : (amountOf(choice.index) ?? position)
      const speaks = isJsonObject(choice.delta) || isJsonObject(choice.message) || choice.finish_reason
      if (index >= wanted || !(speaks || builders.has(index))) continue
      const builder = builderAt(index)
      const before = builder.size
      builder.push(choice)
      if (builder.size > before) options.onWriting?.()
    }
  }

  const onValue = decoder ? (value: unknown): void => decoder.decode(value).forEach(onChunk) : onChunk
  const end = await readBody(response, { onValue, onBytes: options.onBytes, isDone: decoder?.isDone })
  const ordered = [...builders].sort(([a], [b]) => a - b).map(([, builder]) => builder)
  failure ??= failureOfBody(end, response, rest) ?? failureOfChoices(end, ordered, response, rest)
  if (failure && offered.length > 0 && isToolCallParserError(failure)) {
    failure = { ...failure, kind: hasBrokenCall(request) ? 'request' : 'rejected_call' }
  }

  const generated = stringOf(failure?.error?.failed_generation)
  const written = ordered.reduce((sum, builder) => sum + builder.size, generated.length)
  let choices = failure ? [] : ordered.map((builder) => builder.end())
  if (failure?.kind === 'rejected_call') {
    choices = [builderAt(0).end({ ...readWrittenCall(generated), problem: failure.serverMessage })]
  }
  if (failure?.kind === 'cap_reached') {
    builderAt(0).push({ finish_reason: 'length' })
    choices = [builderAt(0).end()]
  }
  const billed = usage !== null || Boolean(statedCostUsd)
  const worked =
    billed || written > 0 || choices.length > 0 || failure?.kind === 'cut' || failure?.kind === 'unreadable'
  const isOutputCounted = countsOutput(fieldsOf(rest.usage))
  return { choices, usage, isOutputCounted, statedCostUsd, worked, written, repairs, rest, failure }
}
