// Registers, changes and removes tools.

import { z } from 'zod'
import { ApiError, oneOf, quote } from '../core/errors.ts'
import type { Fields } from '../core/json.ts'
import { applyPatch, parse } from '../core/validation.ts'
import { apiKeySchema } from '../models/spec.ts'
import { getModelRow } from '../store/models.ts'
import { seal } from '../store/secrets.ts'
import type { Store } from '../store/store.ts'
import { deleteTool, insertTool, saveTool } from '../store/tools.ts'
import { listToolRecords, requireToolRecord, type ToolRecord, toolServiceOf } from './catalog.ts'
import { ServiceError, type ToolService } from './service.ts'
import { builtInSchema, mcpSchema, searxngSchema, type ToolSpec, tavilySchema } from './spec.ts'
import type { ToolFunction } from './tool.ts'

/** OpenAI takes 128 functions a request, and a row holds 2 MB. */
const MAX_FUNCTIONS = 100
const MAX_LISTING = 500_000

const key = { apiKey: apiKeySchema.optional() }

export const toolRegistrationSchema = z.discriminatedUnion(
  'kind',
  [tavilySchema.extend(key), searxngSchema.extend(key), mcpSchema.extend(key)],
  { error: 'use an object whose kind is tavily, searxng or mcp' },
)

type ToolRegistration = z.infer<typeof toolRegistrationSchema>

async function listOffered(service: ToolService, signal: AbortSignal, only?: string[]): Promise<ToolFunction[]> {
  const { listFunctions } = await import('./mcp.ts')
  const listed = await listFunctions(service, signal).catch((error: unknown) => {
    throw error instanceof ServiceError ? new ApiError(422, error.code, error.message, 'url') : error
  })
  const names = listed.map(({ name }) => name)
  if (names.length === 0) throw new ApiError(422, 'no_tools', `The server of "${service.id}" has no tools.`, 'url')
  const unknown = only?.find((name) => !names.includes(name))
  if (unknown !== undefined) {
    const message = `The server has no tool ${quote(unknown)}. It has: ${oneOf(names, 40)}.`
    throw new ApiError(422, 'invalid_value', message, 'only')
  }
  const offered = listed.filter(({ name }) => only?.includes(name) ?? true)
  if (offered.length > MAX_FUNCTIONS || JSON.stringify(offered).length > MAX_LISTING) {
    const message = `The server's ${offered.length} tools are more than a model can be offered. Name some in "only": ${oneOf(names, 40)}.`
    throw new ApiError(422, 'too_many_tools', message, 'only')
  }
  return offered
}

/** A registration's settings without its key. An MCP server is asked for its tools, which costs nothing. */
async function toolSpecOf({ apiKey, ...spec }: ToolRegistration, signal: AbortSignal): Promise<ToolSpec> {
  if (spec.kind === 'tavily' && !apiKey) {
    const message = 'Tavily needs an apiKey, and needs it again when its url changes.'
    throw new ApiError(400, 'missing_field', message, 'apiKey')
  }
  if (spec.kind !== 'mcp') return spec
  return { ...spec, functions: await listOffered({ id: spec.id, url: spec.url, apiKey }, signal, spec.only) }
}

export async function registerTool(store: Store, body: ToolRegistration, signal: AbortSignal): Promise<ToolRecord> {
  const { id, apiKey } = body
  const existsError = (what: string): ApiError =>
    new ApiError(409, 'tool_exists', `${quote(id)} is already the id of a ${what}. Choose another.`, 'id')
  if ((await listToolRecords(store)).some((tool) => tool.id === id)) throw existsError('tool')
  // The ledger and the preferences use one namespace for models and tools.
  if (await getModelRow(store, id)) throw existsError('model')
  const spec = await toolSpecOf(body, signal)
  const record = { id, spec, sealedKey: apiKey ? await seal(store, apiKey) : null, createdAt: Date.now() }
  if (!(await insertTool(store, record))) throw existsError('tool')
  return record
}

/** Applies a PATCH. A new address drops the key, unless it is sent again. */
export async function changeTool(store: Store, id: string, change: Fields, signal: AbortSignal): Promise<ToolRecord> {
  const record = { ...(await requireToolRecord(store, id, 'id')) }
  const { functions: _listed, ...settings } = { functions: undefined, ...record.spec }
  const merged = applyPatch('tool', settings, change)
  if (settings.kind === 'builtin') {
    record.spec = parse(builtInSchema, merged)
  } else {
    const registration = parse(toolRegistrationSchema, merged)
    const keepsKey = registration.url === settings.url && !('apiKey' in change)
    const { apiKey } = keepsKey ? await toolServiceOf(store, record, settings.url) : registration
    record.sealedKey = apiKey ? await seal(store, apiKey) : null
    record.spec = await toolSpecOf({ ...registration, apiKey }, signal)
  }
  await saveTool(store, record)
  return record
}

/** `usedBy` has the ids of the models whose settings name the tool. */
export async function removeTool(store: Store, id: string, usedBy: string[]): Promise<void> {
  const { spec } = await requireToolRecord(store, id, 'id')
  if (spec.kind === 'builtin') {
    throw new ApiError(422, 'built_in_tool', `${quote(id)} is built in. A model has it only where you name it.`, 'id')
  }
  if (usedBy.length > 0) {
    const message = `${quote(id)} is used by ${oneOf(usedBy)}. Change or remove those first.`
    throw new ApiError(409, 'tool_in_use', message, 'id')
  }
  await deleteTool(store, id)
}
