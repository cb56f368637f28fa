// Looks up tools by id, and builds the functions that a model is offered.

import { ApiError, oneOf, quote } from '../core/errors.ts'
import type { Fields } from '../core/json.ts'
import { formatUsd, toUsd } from '../core/money.ts'
import { unpricedError } from '../ledger/meter.ts'
import type { CallContext, Host } from '../models/model.ts'
import { unseal } from '../store/secrets.ts'
import type { Store } from '../store/store.ts'
import { getToolRow, listToolRows, type ToolRow } from '../store/tools.ts'
import { recentLatencyMs } from '../store/track-records.ts'
import { runScript } from '../suites/sandbox/script.ts'
import { withDistinctNames } from './dispatch.ts'
import { withMetering } from './metering.ts'
import { searchDocuments, searchWeb } from './search.ts'
import type { ToolService } from './service.ts'
import { BUILT_IN_IDS, costPerCall, functionsOf, isLocal, type ToolSpec } from './spec.ts'
import { parseToolArguments, type Tool, type ToolOutput, toolError } from './tool.ts'

export type ToolRecord = Omit<ToolRow, 'spec'> & { spec: ToolSpec }

/** A built-in tool has a row only once it has been given a price. */
const BUILT_IN = BUILT_IN_IDS.map(
  (id): ToolRecord => ({ id, spec: { kind: 'builtin', id }, sealedKey: null, createdAt: 0 }),
)

export async function listToolRecords(store: Store): Promise<ToolRecord[]> {
  const stored = (await listToolRows(store)) as ToolRecord[]
  const unstored = BUILT_IN.filter(({ id }) => !stored.some((row) => row.id === id))
  return [...stored, ...unstored].sort((a, b) => (a.id < b.id ? -1 : 1))
}

export async function requireToolRecord(store: Store, id: string, param = 'tools'): Promise<ToolRecord> {
  const record = ((await getToolRow(store, id)) as ToolRecord | undefined) ?? BUILT_IN.find((tool) => tool.id === id)
  if (record) return record
  const known = (await listToolRecords(store)).map((tool) => tool.id)
  const what = id === 'web_search' ? 'a Tavily or SearXNG service' : 'another'
  const message = `There is no tool ${quote(id)}. Use ${oneOf(known)}, or register ${what} with \`rostrum tools add\` or POST /v1/tools.`
  throw new ApiError(404, 'tool_not_found', message, param)
}

/** Refuses an id that names no tool, and under a budget a tool that has no price. */
export async function checkTools(store: Store, ids: string[], budgeted = false): Promise<void> {
  for (const id of ids) {
    const { spec } = await requireToolRecord(store, id)
    if (budgeted && costPerCall(spec) === null) throw unpricedError(id, 'budgetUsd')
  }
}

async function runCode(code: string): Promise<ToolOutput> {
  const { output, error } = await runScript(code)
  if (error === undefined) return { content: output || 'It printed nothing. Print the result with console.log.' }
  return { content: `Error: ${error}\n${output}`.trim(), failed: true }
}

export async function toolServiceOf(store: Store, { id, sealedKey }: ToolRecord, url: string): Promise<ToolService> {
  return { id, url, apiKey: sealedKey ? await unseal(store, sealedKey, id) : undefined }
}

async function runFunction(record: ToolRecord, name: string, args: Fields, context: CallContext): Promise<ToolOutput> {
  const { spec } = record
  if (spec.kind === 'builtin') {
    return spec.id === 'local_search' ? searchDocuments(String(args.query), context) : runCode(String(args.code))
  }
  const service = await toolServiceOf(context.host.store, record, spec.url)
  if (spec.kind !== 'mcp') return searchWeb({ ...service, kind: spec.kind }, String(args.query), context.signal)
  const { callFunction } = await import('./mcp.ts')
  return callFunction(service, { name, arguments: args }, context.signal)
}

const latenciesByHost = new WeakMap<Host, Map<string, number | null>>()

/** Read once for each request or episode: a figure that moved between turns would invalidate the provider's prompt cache. */
export async function latencyOf(host: Host, id: string): Promise<number | null> {
  const known = latenciesByHost.get(host) ?? new Map<string, number | null>()
  latenciesByHost.set(host, known)
  if (!known.has(id)) known.set(id, await recentLatencyMs(host.store, id))
  return known.get(id) ?? null
}

export function describeLatency(latencyMs: number | null): string {
  if (latencyMs === null) return 'not measured yet'
  return latencyMs < 100 ? 'under 0.1 s' : `${Number((latencyMs / 1000).toPrecision(2))} s`
}

function describePrice(spec: ToolSpec): string {
  const cost = costPerCall(spec)
  if (cost === null) return 'unknown'
  return cost === 0 ? 'free' : `${formatUsd(toUsd(cost))} a call`
}

function createTools(record: ToolRecord, latencyMs: number | null): Tool[] {
  const { id, spec } = record
  const priceAndLatency = `Price: ${describePrice(spec)}. Mean latency: ${describeLatency(latencyMs)}.`
  return functionsOf(spec).map(({ name, description, parameters }) => ({
    id,
    name,
    description: `${description} ${priceAndLatency}`.trim(),
    parameters,
    isMcp: spec.kind === 'mcp',
    run: withMetering(spec, name, (args, context) => runFunction(record, name, args, context)),
  }))
}

/** The functions of these tools, except those that the context's constraints rule out. */
export async function findTools({ host, constraints }: CallContext, ids: string[]): Promise<Tool[]> {
  async function find(id: string): Promise<Tool[]> {
    const record = await requireToolRecord(host.store, id)
    if (constraints.localOnly && !isLocal(record.spec)) return []
    if (constraints.maxCostUsd !== undefined && costPerCall(record.spec) === null) return []
    return createTools(record, await latencyOf(host, id))
  }
  return withDistinctNames((await Promise.all([...new Set(ids)].map(find))).flat())
}

/** Calls one function of a tool as a model would. `name` may be left out if the tool has only one. */
export async function callRegisteredTool(
  id: string,
  call: { name?: string; arguments: Record<string, unknown> },
  context: CallContext,
): Promise<ToolOutput> {
  const tools = createTools(await requireToolRecord(context.host.store, id, 'id'), null)
  const tool = tools.find(({ name }) => name === call.name || (call.name === undefined && tools.length === 1))
  if (!tool) {
    const names = tools.map(({ name }) => name)
    const message = `Set "name" to one of the functions of ${quote(id)}: ${oneOf(names, 40)}.`
    throw new ApiError(422, 'invalid_value', message, 'name')
  }
  const parsed = parseToolArguments(tool, JSON.stringify(call.arguments))
  return 'problem' in parsed ? toolError(parsed.problem) : tool.run(parsed.args, context)
}
