import { type Fields, fieldsOf, stringOf } from '../../../core/json.ts'
import { CAP_NAMES } from '../../params.ts'
import { DROPPED, dropping, isRefusal, mentions, refusedParam } from '../adapt.ts'
import type { Failure } from '../failure.ts'
import type { Adaptations } from '../protocol.ts'
import { ESSENTIAL_IN_MESSAGES } from './request.ts'

const OTHER_CAP_NAME = { max_tokens: 'max_completion_tokens', max_completion_tokens: 'max_tokens' }
const FALLBACK_ROLE = { developer: 'system', system: 'user' }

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

export function adaptationFor(failure: Failure, body: Fields, request: Fields): Adaptations | undefined {
  const { kind, serverMessage, error } = failure
  const capName = CAP_NAMES.find((name) => name in body)
  const asksForOtherCap =
    capName && mentions(serverMessage, OTHER_CAP_NAME[capName]) && /\binstead\b/i.test(serverMessage)
  if (kind !== 'request' || !(asksForOtherCap || isRefusal(failure))) return undefined

  const inMessages = adaptMessages(serverMessage, [body.messages].flat().map(fieldsOf))
  if (inMessages || stringOf(error?.param).startsWith('messages')) return inMessages
  const name = refusedParam(failure, body, capName)
  if (name && name === capName) return { [capName]: OTHER_CAP_NAME[capName] }
  if (name === 'seed' && /extra_forbidden/.test(serverMessage)) return { seed: 'random_seed' }
  return dropping(name, body, request)
}
