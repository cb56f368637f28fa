import { z } from 'zod'
import { type Nano, toNano } from '../core/money.ts'
import { usdSchema } from '../core/preferences.ts'
import { httpUrlSchema } from '../models/spec.ts'
import type { ToolFunction } from './tool.ts'

export const BUILT_IN_IDS = ['local_search', 'code_interpreter'] as const

/** An id becomes a function's name, in which providers allow only these characters. */
const id = z.string().regex(/^[A-Za-z][\w-]{0,39}$/, 'use up to 40 letters, digits, _ and -, starting with a letter')

const pricePerCallUsd = usdSchema.optional().describe('Default: 0 for what you run yourself, and else unknown.')

export const builtInSchema = z.strictObject({ kind: z.literal('builtin'), id: z.enum(BUILT_IN_IDS), pricePerCallUsd })

export const tavilySchema = z.strictObject({
  kind: z.literal('tavily'),
  id: id.default('web_search'),
  url: httpUrlSchema.default('https://api.tavily.com'),
  pricePerCallUsd,
})

export const searxngSchema = z.strictObject({
  kind: z.literal('searxng'),
  id: id.default('web_search'),
  url: httpUrlSchema,
  pricePerCallUsd,
})

export const mcpSchema = z.strictObject({
  kind: z.literal('mcp'),
  id,
  url: httpUrlSchema.describe("The server's Streamable HTTP address, which often ends in /mcp."),
  local: z.boolean().default(false).describe('You run it, and it sends nothing on: it passes localOnly.'),
  only: z.array(z.string().max(200)).min(1).max(128).optional().describe('Offer only the tools of these names.'),
  pricePerCallUsd,
})

export type SearchSpec = z.infer<typeof tavilySchema | typeof searxngSchema>

/** `functions` is the server's list from its registration, so that the server cannot change a prompt unnoticed. */
export type McpSpec = z.infer<typeof mcpSchema> & { functions: ToolFunction[] }

/** A tool's settings. It never holds a secret. */
export type ToolSpec = z.infer<typeof builtInSchema> | SearchSpec | McpSpec

/** A SearXNG of your own still passes each query on to other engines, so no web search is local. */
export function isLocal(spec: ToolSpec): boolean {
  return spec.kind === 'builtin' || (spec.kind === 'mcp' && spec.local)
}

export function costPerCall(spec: ToolSpec): Nano | null {
  if (spec.pricePerCallUsd !== undefined) return toNano(spec.pricePerCallUsd)
  return isLocal(spec) || spec.kind === 'searxng' ? 0 : null
}
