import { type Fields, fieldsOf, isJsonObject, stringOf } from '../../../core/json.ts'
import { type AssistantMessage, type Message, textOf } from '../../../core/messages.ts'
import type { Delta, FinishReason } from '../../model.ts'
import type { ParsedChoice } from '../protocol.ts'
import { liftCalls, type WrittenCall } from '../tool-arguments.ts'
import { createSplitter, restoreThinkTag, type Split, THINK_END } from './content.ts'
import { mergeFields } from './merge.ts'
import { createAssembler } from './tool-calls.ts'

/** Marks a `reasoning_content` that we took out of the content. The server never sent it, so it is not sent back. */
export const SEPARATED = 'rostrum_separated'

export interface ChoiceOptions {
  /** The names of the tools that the model may call. */
  offered: readonly string[]
  usedIds(): Set<string>
  /** The conversation so far, which the reply may be quoting. */
  history: readonly Message[]
  repairs: Set<string>
  onDelta?: ((delta: Delta) => void) | undefined
}

export interface ChoiceBuilder {
  /** The server's own finish reason, or '' while it has given none. */
  readonly label: string
  /** How much the model has written, for an estimate of its tokens. */
  readonly size: number
  push(choice: Fields): void
  /** `rejected` is a call that the server refused to pass on. */
  end(rejected?: WrittenCall): ParsedChoice
}

/** Finish reasons with which a server says that it, and not the model, ended the reply. */
export const UNFINISHED =
  /error|abort|cancel|time_?out|insufficient|overload|interrupt|fail|unavailable|incomplete|exhausted|preempt|malformed/i

/** OpenRouter maps the upstream's finish reason to one of OpenAI's, and keeps the true one beside it. */
function labelOf(given: unknown, native: unknown): string {
  if (UNFINISHED.test(stringOf(native))) return stringOf(native)
  return stringOf(given).replace(/^(null|none)$/i, '')
}

function finishReasonOf(label: string, hasCalls: boolean): FinishReason {
  if (/length|max_?(output_?)?tokens|context_window|token_limit/i.test(label)) return 'length'
  if (hasCalls) return 'tool_calls'
  return /filter|safety|sensitive|recitation|refusal|prohibited|blocklist/i.test(label) ? 'content_filter' : 'stop'
}

function isEmpty(value: unknown): boolean {
  return value === null || value === '' || (Array.isArray(value) && value.length === 0)
}

function isInPrompt(text: string, history: readonly Message[]): boolean {
  return history.some((message) => message.role !== 'assistant' && textOf(message).includes(text))
}

/** Builds a choice from a stream's deltas, or from a whole message, which is read as one large delta. */
export function createChoice({ offered, usedIds, history, repairs, onDelta }: ChoiceOptions): ChoiceBuilder {
  const splitter = createSplitter(offered.length > 0)
  const assembler = createAssembler(offered, usedIds, repairs)
  const state: Fields = {}
  const rest: Fields = {}
  const text: Split = { answer: '', reasoning: '' }
  let label = ''
  let size = 0
  /** Text that nobody is waiting for. It is split at the end, when it can show that it lacks its opening `<think>`. */
  const unsplit = { content: '', reasoning: '' }

  function passOn({ answer, reasoning }: Split, others: Fields, calls: Delta['tool_calls'] = []): void {
    text.answer += answer
    text.reasoning += reasoning
    if (!onDelta) return
    const delta: Delta = Object.fromEntries(Object.entries(others).filter(([, value]) => !isEmpty(value)))
    if (reasoning) delta.reasoning_content = stringOf(others.reasoning_content) + reasoning
    if (answer) delta.content = answer
    if (calls.length > 0) delta.tool_calls = calls
    if (Object.keys(delta).length > 0) onDelta(delta)
  }

  function splitWhole(hasCalls: boolean): Split {
    const { content, reasoning } = unsplit
    Object.assign(unsplit, { content: '', reasoning: '' })
    const mayLackOpening = !reasoning.trim() && content.includes(THINK_END) && !isInPrompt(THINK_END, history)
    return splitter.push(mayLackOpening ? restoreThinkTag(content, hasCalls) : content, reasoning)
  }

  function split(content: unknown, reasoning: string, whole: boolean, hasCalls: boolean): Split {
    if (typeof content === 'object' && content !== null) {
      passOn(splitWhole(hasCalls), {})
      return splitter.push(content, reasoning)
    }
    if (onDelta && !whole) return splitter.push(content, reasoning)
    unsplit.content += stringOf(content)
    unsplit.reasoning += reasoning
    return whole ? splitWhole(hasCalls) : { answer: '', reasoning: '' }
  }

  function push({ index: _index, delta, message, finish_reason, ...further }: Fields): void {
    label = labelOf(finish_reason, further.native_finish_reason) || label
    mergeFields(rest, further)
    // Some servers close a stream with the whole message once more.
    const whole = isJsonObject(message) && size === 0 && Object.keys(fieldsOf(delta)).length === 0
    const piece = fieldsOf(whole ? message : delta)
    const { role: _role, index: _at, channel: _channel, content, tool_calls, ...others } = piece
    const calls = [tool_calls].flat().filter(isJsonObject)
    if (offered.length > 0 && isJsonObject(others.function_call)) {
      if (calls.length === 0) calls.push({ function: others.function_call })
      delete others.function_call
    }
    if (Array.isArray(content)) repairs.add('content_parts')
    const reasoning = stringOf(others.reasoning_content) || stringOf(others.reasoning)
    const parts = split(content, reasoning, whole, calls.length > 0)
    for (const call of calls) assembler.push(call, whole)

    size += typeof content === 'string' ? content.length : parts.answer.length + parts.reasoning.length
    size += reasoning.length
    for (const call of calls) size += JSON.stringify(call.function ?? call).length
    if (whole) Object.assign(state, others)
    else mergeFields(state, others)
    passOn(parts, others, onDelta && assembler.flush())
  }

  function end(rejected?: WrittenCall): ParsedChoice {
    passOn(splitWhole(assembler.count > 0), {})
    const textIsFinal = !rejected && assembler.count === 0 && finishReasonOf(label, false) === 'stop'
    const { held, wasAnswer, ...last } = splitter.end(textIsFinal)
    if (wasAnswer) text.reasoning = ''
    const lifted =
      held && assembler.count === 0 ? liftCalls(text.answer + last.answer, held, offered) : { calls: [], rest: held }
    for (const call of lifted.calls) assembler.add(call)
    if (lifted.calls.some((call) => !call.problem)) repairs.add('call_in_content')
    if (rejected) assembler.add(rejected)

    const finishReason = finishReasonOf(label, assembler.count > 0)
    if (finishReason === 'tool_calls' && label === 'stop' && lifted.calls.length === 0) repairs.add('finish_reason')
    const { calls, broken, deltas } = assembler.end(finishReason === 'length')
    passOn({ ...last, answer: last.answer + lifted.rest }, {}, deltas)

    const answer = lifted.calls.length > 0 ? text.answer.trim() : text.answer
    // An empty `reasoning_content` stays, because DeepSeek wants the field back even then.
    const kept = Object.entries(state).filter(
      ([name, value]) => !isEmpty(value) || (name === 'reasoning_content' && value === ''),
    )
    const message: AssistantMessage = {
      role: 'assistant',
      content: answer || (calls.length > 0 ? null : ''),
      ...Object.fromEntries(kept),
    }
    if (calls.length > 0) message.tool_calls = calls
    if (text.reasoning) repairs.add('reasoning_in_content')
    if (text.reasoning.trim() && !message.reasoning_content) {
      Object.assign(message, { reasoning_content: text.reasoning.trim(), [SEPARATED]: true })
    }
    return { message, finishReason, rest, ...(Object.keys(broken).length > 0 && { brokenCalls: broken }) }
  }

  return {
    get label() {
      return label
    },
    get size() {
      return size
    },
    push,
    end,
  }
}
