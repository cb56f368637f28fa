// A gateway upstream can be told, in fields that pass through, to use another model than the one that a request names.
import { ApiError, quote } from '../errors.ts'
import { type Fields, fieldsOf } from '../models/wire/json.ts'
import type { Caller } from './framework/caller.ts'

/** Those of OpenRouter, LiteLLM and Vercel's gateway, and others of their form. */
const CHOOSES_MODEL = /^(\w+_)?(models?|fallbacks)$|^(route|preset|user_config|router_settings_override)$/

/** Fields of settings, which may hold such a field at any depth. Messages and schemas may use the same names freely. */
const SETTINGS = new Set(['extra_body', 'plugins', 'providerOptions'])

const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : value !== null)

function choiceWithin(value: unknown, path: string): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined
  for (const [name, inner] of Object.entries(value)) {
    const place = Array.isArray(value) ? `${path}[${name}]` : `${path}.${name}`
    const found = CHOOSES_MODEL.test(name) && isSet(inner) ? place : choiceWithin(inner, place)
    if (found) return found
  }
  return undefined
}

function choiceIn(name: string, value: unknown): string | undefined {
  if (CHOOSES_MODEL.test(name)) return isSet(value) ? name : undefined
  if (SETTINGS.has(name)) return choiceWithin(value, name)
  if (name !== 'tools' || !Array.isArray(value)) return undefined
  // A tool that the provider runs itself may be another model.
  const providersOwn = value.map((tool) => (fieldsOf(tool).type === 'function' ? null : tool))
  return choiceWithin(providersOwn, name)
}

/** Refuses such a field from a key that lists its models. `request` is what goes upstream, so it has no `model`. */
export function refuseModelChoices({ key }: Caller, request: Fields): void {
  if (!key?.models) return
  for (const [name, value] of Object.entries(request)) {
    const param = choiceIn(name, value)?.slice(0, 200)
    if (!param) continue
    const message =
      `This key may use only the models that it lists, and ${quote(param)} lets the provider choose another. ` +
      "Drop it, or have an admin set it in the model's params."
    throw new ApiError(403, 'model_not_allowed', message, param)
  }
}
