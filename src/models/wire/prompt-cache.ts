// Claude caches a prompt only on request. A write costs a quarter more than plain input, and a read a tenth of it.

import { type Fields, fieldsOf } from '../../core/json.ts'
import { ORIGINAL } from '../../core/messages.ts'
import type { ChatRequest } from '../model.ts'
import { DROPPED } from './adapt.ts'
import type { BodyOptions } from './protocol.ts'

export const CACHE_MARK = { type: 'ephemeral' } as const

/** `conversation` marks the end of the prompt, and `instructions` only the system prompt. */
export type CacheScope = 'conversation' | 'instructions'

function isMarked(value: unknown): boolean {
  return fieldsOf(value).cache_control !== undefined
}

/** Whether the caller has decided for itself, with a mark anywhere, or with a `cache_control` of null. */
function hasOwnMarks(request: ChatRequest): boolean {
  const { messages, tools } = request
  const parts = messages.flatMap(({ content }) => (Array.isArray(content) ? content : []))
  const { fields, cacheLifetime } = request[ORIGINAL] ?? {}
  return cacheLifetime !== undefined || [request, fields, ...parts, ...(tools ?? [])].some(isMarked)
}

/**
 * What to cache unasked. A conversation with tools, or with a reply behind it, is likely to go on. The first question
 * to the proxy may be the only one, but its instructions come again either way. A question of an evaluation is not cached.
 */
export function cacheScopeOf(request: ChatRequest, { adaptations, interactive }: BodyOptions): CacheScope | undefined {
  if (adaptations.cache_control === DROPPED || hasOwnMarks(request)) return undefined
  if (request.tools?.length || request.messages.some(({ role }) => role === 'assistant')) return 'conversation'
  return interactive ? 'instructions' : undefined
}

export function withLastMarked<Part extends object>(parts: Part[]): Part[] {
  return parts.map((part, index) => (index === parts.length - 1 ? { ...part, cache_control: CACHE_MARK } : part))
}

/** The `cache_control` of a part or a tool, to spread into its translation. */
export function markOf({ cache_control }: Fields): { cache_control?: typeof CACHE_MARK } {
  return cache_control ? { cache_control: cache_control as typeof CACHE_MARK } : {}
}
