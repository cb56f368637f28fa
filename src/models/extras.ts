// What a request asks of its provider beyond tokens at the model's price, which a budget has to allow for.

import { fingerprint } from '../core/hash.ts'
import { type Fields, fieldsOf, stringOf } from '../core/json.ts'
import type { Extras } from '../ledger/budget.ts'
import type { ChatRequest } from './model.ts'
import { BOOKKEEPING_PARAMS, CAP_NAMES, SAMPLING_PARAMS } from './params.ts'
import { isBoundedTier, type Tariff, tierName } from './tariff.ts'

/** The fields of OpenRouter, LiteLLM and Vercel's gateway that choose a model, and others of their form. */
const CHOOSES_MODEL = /^(\w+_)?(models?|fallbacks)$|^(route|preset|user_config|router_settings_override)$/

/** Web search under its providers' names, and spoken output. */
const CARRIES_FEE = /search|grounding|^audio$/i

/** Models that search the web on every request. */
const SEARCHING_MODEL = /:online$|[-/](search|deep-research)(-|$)|(^|\/)(sonar|compound)/

/** Fields of settings, which may hold such fields at any depth. Messages and schemas may use the same names freely. */
const SETTINGS = new Set(['extra_body', 'plugins', 'providerOptions'])

const FREE_PLUGINS = new Set(['response-healing', 'context-compression', 'moderation'])

/** The fields whose whole cost is tokens that the worst case already counts. */
const PLAIN_FIELDS = new Set<string>([
  ...[...SAMPLING_PARAMS, ...BOOKKEEPING_PARAMS, ...CAP_NAMES],
  ...['messages', 'tools', 'tool_choice', 'parallel_tool_calls', 'functions', 'function_call', 'response_format'],
  ...['n', 'stop', 'logit_bias', 'reasoning_effort', 'verbosity', 'service_tier', 'modalities'],
  ...['thinking', 'output_config', 'input', 'dimensions', 'encoding_format'],
])

function isSet(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : value !== null && value !== undefined && value !== false
}

function findWithin(pattern: RegExp, value: unknown, path: string): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined
  for (const [name, inner] of Object.entries(value)) {
    const place = Array.isArray(value) ? `${path}[${name}]` : `${path}.${name}`
    const found = pattern.test(name) && isSet(inner) ? place : findWithin(pattern, inner, place)
    if (found) return found
  }
  return undefined
}

/** Beside functions, the tools that Anthropic and OpenAI define and the client runs. */
const CLIENT_TOOL = /^(function|local_shell|apply_patch|(bash|text_editor|memory|computer|tool_search)(_\w+)?)$/

/** The tools that the provider runs itself, at their places in the list. */
function serverTools(tools: unknown): unknown[] {
  return Array.isArray(tools)
    ? tools.map((tool) => (CLIENT_TOOL.test(stringOf(fieldsOf(tool).type)) ? null : tool))
    : []
}

/** The path of a field that has a gateway upstream choose another model. `request` has no `model` of its own. */
export function fieldThatChoosesModel(request: Fields): string | undefined {
  for (const [name, value] of Object.entries(request)) {
    if (CHOOSES_MODEL.test(name) && isSet(value)) return name.slice(0, 200)
    const settings = name === 'tools' ? serverTools(value) : SETTINGS.has(name) && value
    const found = findWithin(CHOOSES_MODEL, settings, name)
    if (found) return found.slice(0, 200)
  }
  return undefined
}

/** The part of a field that carries a fee, if any does. */
function paidPart(name: string, value: unknown, tariff: Tariff): unknown {
  const items = [value].flat()
  switch (name) {
    case 'tools':
      return serverTools(value).filter(Boolean)
    case 'plugins':
      return items.filter(
        (plugin) => !FREE_PLUGINS.has(stringOf(fieldsOf(plugin).id)) && fieldsOf(plugin).enabled !== false,
      )
    case 'modalities':
      return items.filter((modality) => modality !== 'text')
    case 'service_tier':
      return !isBoundedTier(tariff, tierName(value)) && value
    case 'speed':
      return value === 'fast' && !isBoundedTier(tariff, value) && value
    default:
      return (
        (CARRIES_FEE.test(name) || (SETTINGS.has(name) && findWithin(/search|grounding|^plugins$/i, value, name))) &&
        value
      )
  }
}

/** What a request to a priced model asks for beyond tokens, if anything. `server` tells one provider from another. */
export function extrasOf(
  request: ChatRequest,
  { server, model, tariff, promptTokens }: { server: string; model: string; tariff: Tariff; promptTokens: number },
): Extras | undefined {
  const chooser = fieldThatChoosesModel(request)
  if (chooser) return { kind: 'unbounded', field: chooser }

  const names = Object.keys(request)
    .filter((name) => isSet(request[name]))
    .sort()
  const parts = names.map((name): [string, unknown] => [name, paidPart(name, request[name], tariff)])
  const paid = [...parts.filter(([, part]) => isSet(part)), ...(SEARCHING_MODEL.test(model) ? [[model]] : [])]
  const unknown = names.filter((name) => !PLAIN_FIELDS.has(name))
  const field = paid[0]?.[0] ?? unknown[0]
  if (field === undefined) return undefined
  // An unknown field goes by its name alone, since its value may be an id that is new in every request.
  const signature = fingerprint(JSON.stringify([server, model, paid, unknown])).toString(36)
  return { kind: paid.length > 0 ? 'paid' : 'unknown', field: field.slice(0, 200), signature, promptTokens }
}
