// What a cascade compares of two models' replies. A false agreement is a wrong result, and a missed one only costs money.

import { fingerprint } from '../core/hash.ts'
import { fieldsOf, isJsonObject } from '../core/json.ts'
import { type ToolCall, textOf } from '../core/messages.ts'
import type { ChatRequest, Reply } from '../models/model.ts'
import { canonicalJson } from '../suites/json.ts'
import { withoutReasoning } from '../suites/questions/reply/reasoning.ts'
import { comparableText } from './comparable-text.ts'

/** Two replies agree if their `answer` is the same and not null. Prose agrees only with the very same text. */
export type ComparableAnswer =
  | { form: 'answer' | 'json' | 'tool_calls' | 'prose'; answer: string }
  | { form: 'empty' | 'cut' | 'broken'; answer: null }

const MAX_LENGTH = 200

/** The fields in which a JSON reply explains its other fields. */
const EXPLANATION = /^(reasoning|explanation|rationale|justification|thinking|thoughts?|chain_?of_?thought)$/i

/** Nothing, or only the label of an answer. */
const NOTHING_SAID = /^(?:\W{0,10}(?:final )?(?:answer|risposta)\W{0,3}:[\s*_]{0,10})?$/i

const FENCED = /^```(?:json)?\s(.*)```$/s

function shortened(text: string): string {
  return text.length > MAX_LENGTH
    ? `${text.slice(0, MAX_LENGTH - 20).toWellFormed()}…${fingerprint(text).toString(36)}`
    : text
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Parsing rounds long numbers, so two ids that differ in their last digit would agree. */
function canonicalOf(value: unknown, written: string): string {
  return [canonicalJson(value), ...(written.match(/\d{16,}/g) ?? [])].join(' ')
}

/** Calls in one reply are made together, so their order says nothing. */
function callsText(calls: ToolCall[]): string {
  const texts = calls.map(
    ({ function: { name, arguments: written } }) => `${name}(${canonicalOf(parsed(written) ?? written, written)})`,
  )
  return texts.sort().join('; ')
}

function withoutExplanation(value: unknown): unknown {
  const rest = isJsonObject(value) ? Object.entries(value).filter(([name]) => !EXPLANATION.test(name)) : []
  return rest.length > 0 ? Object.fromEntries(rest) : value
}

export function comparableAnswer(request: ChatRequest, reply: Reply): ComparableAnswer {
  const { message, finishReason, brokenCalls = {} } = reply
  if (finishReason === 'length' || finishReason === 'content_filter') return { form: 'cut', answer: null }
  if (Object.keys(brokenCalls).length > 0) return { form: 'broken', answer: null }
  if (message.tool_calls?.length) return { form: 'tool_calls', answer: shortened(callsText(message.tool_calls)) }
  const text = withoutReasoning(textOf(message)).trim()
  if (NOTHING_SAID.test(text)) return { form: 'empty', answer: null }

  const written = text.match(FENCED)?.[1] ?? text
  const value = parsed(written)
  const wantsJson = /^json/.test(String(fieldsOf(request.response_format).type))
  if (value !== undefined && (wantsJson || (typeof value === 'object' && value !== null))) {
    return { form: 'json', answer: shortened(canonicalOf(withoutExplanation(value), written)) }
  }
  const needsCall = request.tool_choice === 'required' || isJsonObject(request.tool_choice)
  if (wantsJson || (needsCall && fieldsOf(request.tool_choice).mode !== 'auto')) return { form: 'broken', answer: null }
  const asked = request.messages.findLast(({ role }) => role === 'user')
  const answer = comparableText(asked ? textOf(asked) : '', text, Boolean(request.tools?.length))
  if (answer) return { form: 'answer', answer: shortened(answer) }
  return { form: 'prose', answer: `prose ${fingerprint(text).toString(36)}` }
}
