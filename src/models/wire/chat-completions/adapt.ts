import { type Fields, fieldsOf, stringOf } from '../../../core/json.ts'
import { CAP_NAMES } from '../../params.ts'
import type { Failure } from '../failure.ts'
import type { Adaptations } from '../protocol.ts'
import { adaptationKey, DROPPED, ESSENTIAL_IN_MESSAGES, isDroppable } from './request.ts'

/** The server does not take the thing at all. A value out of range is the caller's mistake, and must not match. */
const REFUSALS = [
  /unsupported|(not|n't) (support|accept|allow)|unknown|unrecogni[sz]ed|unexpected|deprecated|no longer/i,
  /not (permitted|available|recogni[sz]ed)|extra[_ ](forbidden|inputs|fields)|additional propert/i,
  /only the default|only \S+ is allowed|cannot both|cannot be (set|used) (when|with|for|on)|must be omitted/i,
  /not a valid (param|field|argument|option)|invalid (parameter|field|argument):? \W?\w+\W*$/i,
]

const OTHER_CAP_NAME = { max_tokens: 'max_completion_tokens', max_completion_tokens: 'max_tokens' }
const FALLBACK_ROLE = { developer: 'system', system: 'user' }

/** A name that is also an everyday word, such as `user` or `stop`, counts only in quotes or after a colon. */
function mentions(serverMessage: string, name: string): boolean {
  if (!/^\w+$/.test(name)) return false
  const distinct = name.includes('_') || name === 'temperature' || name === 'logprobs'
  return new RegExp(distinct ? `\\b${name}\\b` : `(['"\`]|: |parameter |field )${name}\\b`, 'i').test(serverMessage)
}

function adaptMessages(serverMessage: string, messages: Fields[]): Adaptations | undefined {
  if (!/message|role/i.test(serverMessage)) return undefined
  const fields = new Set(messages.flatMap(Object.keys))
  const refused = [...fields].filter((name) => !ESSENTIAL_IN_MESSAGES.has(name) && mentions(serverMessage, name))
  if (refused.length > 0) return Object.fromEntries(refused.map((name) => [`messages.${name}`, DROPPED]))
  for (const [role, fallback] of Object.entries(FALLBACK_ROLE)) {
    const sent = messages.some((message) => message.role === role)
    if (sent && /role/i.test(serverMessage) && serverMessage.toLowerCase().includes(role))
      return { [`role.${role}`]: fallback }
  }
  return undefined
}

export function adaptationFor(
  { kind, serverMessage, error = {} }: Failure,
  body: Fields,
  request: Fields,
): Adaptations | undefined {
  const capName = CAP_NAMES.find((name) => name in body)
  const asksForOtherCap =
    capName && mentions(serverMessage, OTHER_CAP_NAME[capName]) && /\binstead\b/i.test(serverMessage)
  const refuses = REFUSALS.some((refusal) => refusal.test(`${stringOf(error.code)} ${serverMessage}`))
  if (kind !== 'request' || !(asksForOtherCap || refuses)) return undefined

  const inMessages = adaptMessages(serverMessage, [body.messages].flat().map(fieldsOf))
  if (inMessages) return inMessages
  const [param = ''] = stringOf(error.param).split('.')
  if (param.startsWith('messages')) return undefined
  const names = Object.keys(body)
  const name = names.includes(param)
    ? param
    : names.find((each) => (each === capName || isDroppable(each, body[each])) && mentions(serverMessage, each))
  if (!name) return undefined
  if (name === capName) return { [capName]: OTHER_CAP_NAME[capName] }
  if (name === 'seed' && /extra_forbidden/.test(serverMessage)) return { seed: 'random_seed' }
  return isDroppable(name, body[name]) ? { [adaptationKey(name, request)]: DROPPED } : undefined
}
