import { z } from 'zod'
import { ApiError, oneOf, quote } from '../core/errors.ts'
import { apiKeySchema } from '../models/spec.ts'
import { type Service, ServiceError } from './service.ts'
import { type Listed, mcpSchema, searxngSchema, type ToolSpec, tavilySchema } from './spec.ts'

/** OpenAI takes 128 functions a request, and a row holds 2 MB. */
const MAX_FUNCTIONS = 100
const MAX_LISTING = 500_000

const key = { apiKey: apiKeySchema.optional() }

export const toolRegistrationSchema = z.discriminatedUnion(
  'kind',
  [tavilySchema.extend(key), searxngSchema.extend(key), mcpSchema.extend(key)],
  { error: 'use an object whose kind is tavily, searxng or mcp' },
)

export type ToolRegistration = z.infer<typeof toolRegistrationSchema>

async function offeredBy(service: Service, only: string[] | undefined, signal: AbortSignal): Promise<Listed[]> {
  const { listFunctions } = await import('./mcp.ts')
  const listed = await listFunctions(service, signal).catch((error: unknown) => {
    throw error instanceof ServiceError ? new ApiError(422, error.code, error.message, 'url') : error
  })
  const names = listed.map(({ name }) => name)
  if (names.length === 0) throw new ApiError(422, 'no_tools', `The server of "${service.id}" has no tools.`, 'url')
  const unknown = only?.find((name) => !names.includes(name))
  if (unknown !== undefined) {
    throw new ApiError(
      422,
      'invalid_value',
      `The server has no tool ${quote(unknown)}. It has: ${oneOf(names, 40)}.`,
      'only',
    )
  }
  const offered = listed.filter(({ name }) => only?.includes(name) ?? true)
  if (offered.length > MAX_FUNCTIONS || JSON.stringify(offered).length > MAX_LISTING) {
    const message = `The server's ${offered.length} tools are more than a model can be offered. Name some in "only": ${oneOf(names, 40)}.`
    throw new ApiError(422, 'too_many_tools', message, 'only')
  }
  return offered
}

/** A registration's settings without its key. An MCP server is asked for its tools, which costs nothing. */
export async function toolSpecOf({ apiKey, ...spec }: ToolRegistration, signal: AbortSignal): Promise<ToolSpec> {
  if (spec.kind === 'tavily' && !apiKey) {
    throw new ApiError(
      400,
      'missing_field',
      'Tavily needs an apiKey, and needs it again when its url changes.',
      'apiKey',
    )
  }
  if (spec.kind !== 'mcp') return spec
  return { ...spec, functions: await offeredBy({ id: spec.id, url: spec.url, apiKey }, spec.only, signal) }
}
