import { z } from 'zod'
import { sumCosts, toUsd } from '../core/money.ts'
import { type Caller, hasBudget } from '../ledger/keys.ts'
import { createContext } from '../routing/context.ts'
import { modelsUsingTool } from '../routing/orchestrator/registration.ts'
import { toPage } from '../store/store.ts'
import { callRegisteredTool, listToolRecords, requireToolRecord, type ToolRecord } from '../tools/catalog.ts'
import { changeTool, registerTool, removeTool, toolRegistrationSchema } from '../tools/registration.ts'
import { costPerCall, functionsOf, isLocal } from '../tools/spec.ts'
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

/** Only admins see the url, since many MCP servers take their key in it. */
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
  handle: async ({ c, store, caller, body }) => toolView(await registerTool(store, body, c.req.raw.signal), caller),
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

const change = route({
  method: 'patch',
  path: '/v1/tools/:id',
  summary: "Change a tool, and read an MCP server's list of tools again",
  description:
    'Takes the fields of its registration, and null removes one. A new `url` drops the key unless it is sent again.',
  scopes: ['admin'],
  body: z.record(z.string(), z.unknown()),
  response: toolViewSchema,
  handle: async ({ c, store, caller, params, body }) =>
    toolView(await changeTool(store, params.id, body, c.req.raw.signal), caller),
})

const remove = route({
  method: 'delete',
  path: '/v1/tools/:id',
  summary: 'Remove a tool. Its calls stay',
  scopes: ['admin'],
  handle: async ({ store, params: { id } }) => removeTool(store, id, await modelsUsingTool(store, id)),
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
  async handle({ c, services, caller, params: { id }, body }) {
    const payer = { request: c.get('requestId'), key: caller.key?.id }
    const context = createContext(services, { payer, capped: hasBudget(caller) })
    const { content, failed = false } = await callRegisteredTool(id, body, context)
    const { calls } = context.meter
    const costUsd = toUsd(sumCosts(calls.map(({ cost }) => cost)))
    return { content, failed, costUsd, latencyMs: calls[0]?.latencyMs ?? 0 }
  },
})

export const toolRoutes = [register, list, show, change, remove, call]
