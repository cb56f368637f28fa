import { z } from 'zod'
import { ApiError, oneOf, quote } from '../core/errors.ts'
import { sumCosts, toUsd } from '../core/money.ts'
import { parse, patched } from '../core/validation.ts'
import type { Caller } from '../ledger/keys.ts'
import { hasBudget } from '../ledger/keys.ts'
import { createContext } from '../routing/context.ts'
import { specOf } from '../routing/registry.ts'
import { getModelRow, listModelRows } from '../store/models.ts'
import { seal } from '../store/secrets.ts'
import { type Store, toPage } from '../store/store.ts'
import { deleteTool, insertTool, saveTool } from '../store/tools.ts'
import {
  functionsOf,
  listToolRecords,
  requireToolRecord,
  serviceOf,
  type ToolRecord,
  toolsOf,
} from '../tools/catalog.ts'
import { toolRegistrationSchema, toolSpecOf } from '../tools/registration.ts'
import { builtInSchema, costPerCall, isLocal } from '../tools/spec.ts'
import { useTool } from '../tools/tool.ts'
import { documentRoutes } from './documents.ts'
import { pageOf, pageQuery, route } from './http/route.ts'

const toolViewSchema = z
  .object({
    id: z.string(),
    kind: z.enum(['builtin', 'tavily', 'searxng', 'mcp']),
    url: z.string().optional().describe('Shown to admins.'),
    local: z.boolean().describe('Whether it passes localOnly.'),
    pricePerCallUsd: z.number().nullable(),
    hasApiKey: z.boolean(),
    only: z.array(z.string()).optional(),
    functions: z.array(z.object({ name: z.string(), description: z.string(), parameters: z.looseObject({}) })),
  })
  .meta({ id: 'Tool' })

export type ToolView = z.infer<typeof toolViewSchema>

const callSchema = z.object({
  content: z.string(),
  failed: z.boolean(),
  costUsd: z.number().nullable(),
  latencyMs: z.number(),
})

export type ToolCallView = z.infer<typeof callSchema>

/** Many MCP servers take their key in the address. */
function toolView({ id, spec, sealedKey }: ToolRecord, { scopes }: Caller): ToolView {
  return {
    id,
    kind: spec.kind,
    ...(spec.kind !== 'builtin' && scopes.includes('admin') && { url: spec.url }),
    local: isLocal(spec),
    pricePerCallUsd: toUsd(costPerCall(spec)),
    hasApiKey: sealedKey !== null,
    ...(spec.kind === 'mcp' && { only: spec.only }),
    functions: functionsOf(spec),
  }
}

const register = route({
  method: 'post',
  path: '/v1/tools',
  summary: 'Register a search service or an MCP server',
  scopes: ['admin'],
  body: toolRegistrationSchema,
  status: 201,
  response: toolViewSchema,
  async handle({ c, store, caller, body }) {
    const { id, apiKey } = body
    const exists = (what: string): ApiError =>
      new ApiError(409, 'tool_exists', `${quote(id)} is already the id of a ${what}. Choose another.`, 'id')
    if ((await listToolRecords(store)).some((tool) => tool.id === id)) throw exists('tool')
    // The ledger and the preferences name models and tools alike.
    if (await getModelRow(store, id)) throw exists('model')
    const spec = await toolSpecOf(body, c.req.raw.signal)
    const record = { id, spec, sealedKey: apiKey ? await seal(store, apiKey) : null, createdAt: Date.now() }
    if (!(await insertTool(store, record))) throw exists('tool')
    return toolView(record, caller)
  },
})

const list = route({
  method: 'get',
  path: '/v1/tools',
  summary: 'List the built-in and the registered tools',
  scopes: ['read', 'evaluate'],
  query: pageQuery,
  response: pageOf(toolViewSchema),
  async handle({ store, caller, query: { limit, after = '' } }) {
    const views = (await listToolRecords(store)).filter(({ id }) => id > after).map((tool) => toolView(tool, caller))
    return toPage(views, limit, ({ id }) => id)
  },
})

const show = route({
  method: 'get',
  path: '/v1/tools/:id',
  summary: 'Show a tool',
  scopes: ['read', 'evaluate'],
  response: toolViewSchema,
  handle: async ({ store, caller, params }) => toolView(await requireToolRecord(store, params.id, 'id'), caller),
})

async function changed(
  store: Store,
  before: ToolRecord,
  change: Record<string, unknown>,
  signal: AbortSignal,
): Promise<ToolRecord> {
  const { spec } = before
  const { functions: _listed, ...settings } = { functions: undefined, ...spec }
  const merged = patched('tool', settings, change)
  if (spec.kind === 'builtin') return { ...before, spec: parse(builtInSchema, merged) }
  const registration = parse(toolRegistrationSchema, merged)
  const keepsKey = registration.url === spec.url && !('apiKey' in change)
  const { apiKey } = keepsKey ? await serviceOf(store, before, spec.url) : registration
  const sealedKey = apiKey ? await seal(store, apiKey) : null
  return { ...before, sealedKey, spec: await toolSpecOf({ ...registration, apiKey }, signal) }
}

const change = route({
  method: 'patch',
  path: '/v1/tools/:id',
  summary: "Change a tool, and read an MCP server's list of tools again",
  description:
    'Takes the fields of its registration, and null removes one. A new `url` drops the key unless it is sent again.',
  scopes: ['admin'],
  body: z.record(z.string(), z.unknown()),
  response: toolViewSchema,
  async handle({ c, store, caller, params, body }) {
    const record = await changed(store, await requireToolRecord(store, params.id, 'id'), body, c.req.raw.signal)
    await saveTool(store, record)
    return toolView(record, caller)
  },
})

const remove = route({
  method: 'delete',
  path: '/v1/tools/:id',
  summary: 'Remove a tool. Its calls stay',
  scopes: ['admin'],
  async handle({ store, params: { id } }) {
    const { spec } = await requireToolRecord(store, id, 'id')
    if (spec.kind === 'builtin') {
      throw new ApiError(422, 'built_in_tool', `${quote(id)} is built in. A model has it only where you name it.`, 'id')
    }
    const users = (await listModelRows(store))
      .map(specOf)
      .filter((model) => 'tools' in model && model.tools.includes(id))
    if (users.length > 0) {
      const message = `${quote(id)} is used by ${oneOf(users.map((model) => model.id))}. Change or remove those first.`
      throw new ApiError(409, 'tool_in_use', message, 'id')
    }
    await deleteTool(store, id)
  },
})

const call = route({
  method: 'post',
  path: '/v1/tools/:id/call',
  summary: 'Call a tool as a model would. The call is billed',
  scopes: ['admin'],
  body: z.strictObject({
    name: z.string().optional().describe('Which function, where an MCP server has several.'),
    arguments: z.record(z.string(), z.unknown()).default({}),
  }),
  response: callSchema,
  async handle({ c, services, store, caller, params: { id }, body }) {
    const functions = toolsOf(await requireToolRecord(store, id, 'id'), null)
    const tool = functions.find(({ name }) => name === body.name || (body.name === undefined && functions.length === 1))
    if (!tool) {
      const message = `Set "name" to one of the functions of ${quote(id)}: ${oneOf(
        functions.map(({ name }) => name),
        40,
      )}.`
      throw new ApiError(422, 'invalid_value', message, 'name')
    }
    const context = createContext(services, {
      payer: { request: c.get('requestId'), key: caller.key?.id },
      reserves: hasBudget(caller),
    })
    const { content, failed = false } = await useTool(tool, JSON.stringify(body.arguments), context)
    const { calls } = context.meter
    return {
      content,
      failed,
      costUsd: toUsd(sumCosts(calls.map(({ cost }) => cost))),
      latencyMs: calls[0]?.latencyMs ?? 0,
    }
  },
})

export const toolRoutes = [register, list, show, change, remove, call, ...documentRoutes]
