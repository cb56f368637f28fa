// Adaptations of a request's parameters, in any protocol: learning one from a refusal, and applying those learned.

import { type Fields, stringOf } from '../../core/json.ts'
import { BOOKKEEPING_PARAMS, SAMPLING_PARAMS } from '../params.ts'
import type { Failure } from './failure.ts'
import type { Adaptations } from './protocol.ts'

export const DROPPED = 'dropped'

/** Values that mean the same as leaving the parameter out. */
const DEFAULTS = new Map<string, unknown>([
  ['tool_choice', 'auto'],
  ['parallel_tool_calls', true],
  ['n', 1],
  // For a model that takes no effort at all.
  ['reasoning_effort', 'none'],
])

/** Whether a request asks the same question without this parameter. One that is unknown here may well change it. */
export function isDroppable(name: string, value: unknown): boolean {
  if (SAMPLING_PARAMS.has(name) || BOOKKEEPING_PARAMS.has(name) || name === 'service_tier') return true
  if (name === 'reasoning') return JSON.stringify(value) === '{"effort":"none"}'
  if (name === 'include') return String(value) === 'reasoning.encrypted_content'
  return value === null || value === DEFAULTS.get(name)
}

/** Servers refuse a sampling parameter beside these, and take it without them. */
const CONFLICTING_PARAMS = ['temperature', 'top_p', 'reasoning_effort', 'reasoning', 'thinking']

/** The name under which a change to this parameter is remembered, so that it applies to requests like this one alone. */
function adaptationKey(name: string, request: Fields): string {
  if (!SAMPLING_PARAMS.has(name) || name === 'seed') return name
  const present = CONFLICTING_PARAMS.filter((other) => other !== name && (request[other] ?? 'none') !== 'none')
  return [name, ...present].join('+')
}

/** The parameters as the server takes them. The name of each change is added to `repairs`. */
export function adaptParams(params: Fields, request: Fields, adaptations: Adaptations, repairs: Set<string>): Fields {
  const adapted = Object.entries(params).flatMap(([name, value]) => {
    const key = adaptationKey(name, request)
    const stored = Object.hasOwn(adaptations, key) && name !== 'protocol' ? adaptations[key] : undefined
    const change = stored === DROPPED && !isDroppable(name, value) ? undefined : stored
    if (change) repairs.add(change === DROPPED ? `dropped_${name}` : `renamed_${name}`)
    return change === DROPPED ? [] : [[change ?? name, value]]
  })
  return Object.fromEntries(adapted)
}

/** The server does not take the thing at all. A value out of range is the caller's mistake, and must not match. */
const REFUSALS = [
  /unsupported|(not|n't) (support|accept|allow)|unknown|unrecogni[sz]ed|unexpected|deprecated|no longer/i,
  /not (permitted|available|recogni[sz]ed)|extra[_ ](forbidden|inputs|fields)|additional propert/i,
  /only the default|only \S+ is allowed|cannot both|cannot be (set|used) (when|with|for|on)|must be omitted/i,
  /may only be set to|must be unset|or unset when/i,
  /not a valid (param|field|argument|option)|invalid (parameter|field|argument):? \W?\w+\W*$/i,
]

export function isRefusal({ kind, serverMessage, error }: Failure): boolean {
  return kind === 'request' && REFUSALS.some((refusal) => refusal.test(`${stringOf(error?.code)} ${serverMessage}`))
}

/** A name that is also an everyday word, such as `user` or `stop`, counts only in quotes or beside a colon. */
export function mentions(serverMessage: string, name: string): boolean {
  if (!/^\w+$/.test(name)) return false
  const distinct = name.includes('_') || name === 'temperature' || name === 'logprobs'
  const pattern = distinct ? `\\b${name}\\b` : `(['"\`]|: |parameter |field )${name}\\b|^${name}[.:]`
  return new RegExp(pattern, 'i').test(serverMessage)
}

/** The field of the body that a refusal is about. A mere mention counts only for one that could be changed. */
export function refusedParam({ serverMessage, error }: Failure, body: Fields, capName?: string): string | undefined {
  // A model that cannot stop reasoning refuses the value, and would answer another question without it.
  if (/reasoning/.test(serverMessage) && /\bnone\b|\bvalues?\b/i.test(serverMessage)) return undefined
  const [param = ''] = stringOf(error?.param).split(/[.[]/)
  const names = Object.keys(body)
  if (names.includes(param)) return param
  return names.find((name) => (name === capName || isDroppable(name, body[name])) && mentions(serverMessage, name))
}

export function dropping(name: string | undefined, body: Fields, request: Fields): Adaptations | undefined {
  return name && isDroppable(name, body[name]) ? { [adaptationKey(name, request)]: DROPPED } : undefined
}

/** Drops the parameter that the server refused, if that leaves the question the same. */
export function dropRefusedParam(failure: Failure, body: Fields, request: Fields): Adaptations | undefined {
  return isRefusal(failure) ? dropping(refusedParam(failure, body), body, request) : undefined
}
