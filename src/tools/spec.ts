import { z } from 'zod'
import { type Nano, toNano } from '../core/money.ts'
import { usdSchema } from '../core/preferences.ts'
import { httpUrlSchema } from '../models/spec.ts'
import { stringParameters, type ToolFunction } from './tool.ts'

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

export const searxngSchema = tavilySchema.extend({ kind: z.literal('searxng'), url: httpUrlSchema })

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
type McpSpec = z.infer<typeof mcpSchema> & { functions: ToolFunction[] }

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

const QUERY = stringParameters('query', 'A few words to look for.')

const BUILT_IN_FUNCTIONS = {
  local_search: { description: "Searches the user's own documents, and returns the best passages.", parameters: QUERY },
  code_interpreter: {
    description:
      'Runs JavaScript, and returns what it prints. It has no network, files or packages, and keeps nothing.',
    parameters: stringParameters('code', 'JavaScript that prints its result with console.log.'),
  },
}

/** The functions of a tool, without their price and latency. */
export function functionsOf(spec: ToolSpec): ToolFunction[] {
  if (spec.kind === 'mcp') return spec.functions
  if (spec.kind === 'builtin') return [{ name: spec.id, ...BUILT_IN_FUNCTIONS[spec.id] }]
  return [{ name: spec.id, description: 'Searches the web.', parameters: QUERY }]
}
