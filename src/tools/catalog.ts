// From a tool's id to the functions that a model is offered.

import { ApiError, oneOf, quote } from '../core/errors.ts'
import { formatUsd, toUsd } from '../core/money.ts'
import { unpricedError } from '../ledger/meter.ts'
import type { CallContext } from '../models/model.ts'
import { unseal } from '../store/secrets.ts'
import type { Store } from '../store/store.ts'
import { getToolRow, listToolRows, type ToolRow } from '../store/tools.ts'
import { runScript } from '../suites/sandbox/script.ts'
import { latencyOf, latencyWords } from './latency.ts'
import { logged, metered } from './metered.ts'
import { searchDocuments, searchWeb } from './search.ts'
import type { Service } from './service.ts'
import { BUILT_IN_IDS, costPerCall, isLocal, type Listed, type ToolSpec } from './spec.ts'
import { oneString, type Tool, type ToolOutput } from './tool.ts'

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

const QUERY = oneString('query', 'A few words to look for.')

/** The functions of a tool, without their price and latency. */
export function functionsOf(spec: ToolSpec): Listed[] {
  if (spec.kind === 'mcp') return spec.functions
  const name = spec.id
  if (spec.kind !== 'builtin') return [{ name, description: 'Searches the web.', parameters: QUERY }]
  if (name === 'local_search') {
    return [
      { name, description: "Searches the user's own documents, and returns the best passages.", parameters: QUERY },
    ]
  }
  const description =
    'Runs JavaScript, and returns what it prints. It has no network, files or packages, and keeps nothing.'
  return [{ name, description, parameters: oneString('code', 'JavaScript that prints its result with console.log.') }]
}

async function runCode(code: string): Promise<ToolOutput> {
  const { output, error } = await runScript(code)
  if (error === undefined) return { content: output || 'It printed nothing. Print the result with console.log.' }
  return { content: `Error: ${error}\n${output}`.trim(), failed: true }
}

export async function serviceOf(store: Store, { id, sealedKey }: ToolRecord, url: string): Promise<Service> {
  return { id, url, apiKey: sealedKey ? await unseal(store, sealedKey, id) : undefined }
}

function runnerOf(record: ToolRecord, name: string): Tool['run'] {
  const { spec } = record
  return async (args, context) => {
    if (spec.kind === 'builtin') {
      return spec.id === 'local_search' ? searchDocuments(String(args.query), context) : runCode(String(args.code))
    }
    const service = await serviceOf(context.host.store, record, spec.url)
    if (spec.kind !== 'mcp') return searchWeb(spec.kind, service, String(args.query), context)
    const { callFunction } = await import('./mcp.ts')
    return callFunction(service, { name, arguments: args }, context.signal)
  }
}

function priceWords(spec: ToolSpec): string {
  const cost = costPerCall(spec)
  if (cost === null) return 'unknown'
  return cost === 0 ? 'free' : `${formatUsd(toUsd(cost))} a call`
}

export function toolsOf(record: ToolRecord, latencyMs: number | null): Tool[] {
  const { id, spec } = record
  const terms = `Price: ${priceWords(spec)}. Mean latency: ${latencyWords(latencyMs)}.`
  return functionsOf(spec).map(({ name, description, parameters }) => ({
    id,
    name,
    description: `${description} ${terms}`.trim(),
    parameters,
    foreign: spec.kind === 'mcp',
    run: logged(id, name, metered(spec, runnerOf(record, name))),
  }))
}

/** Gives each tool a name that providers take, and that neither an earlier tool nor one in `taken` has. */
export function withDistinctNames<Named extends Pick<Tool, 'id' | 'name' | 'foreign'>>(
  tools: Named[],
  taken: Iterable<string> = [],
): Named[] {
  const used = new Set(taken)
  return tools.map((tool) => {
    const plain = tool.name.replace(/[^\w-]/g, '_').slice(0, 64)
    const prefixed = `${tool.foreign ? tool.id : 'rostrum'}_${plain}`.slice(0, 60)
    let name = used.has(plain) ? prefixed : plain
    for (let count = 2; used.has(name); count++) name = `${prefixed}_${count}`
    used.add(name)
    return { ...tool, name }
  })
}

/** The functions of these tools, less those that the context's constraints rule out. */
export async function findTools(
  { host, constraints }: Pick<CallContext, 'host' | 'constraints'>,
  ids: readonly string[],
): Promise<Tool[]> {
  async function find(id: string): Promise<Tool[]> {
    const record = await requireToolRecord(host.store, id)
    if (constraints.localOnly && !isLocal(record.spec)) return []
    if (constraints.maxCostUsd !== undefined && costPerCall(record.spec) === null) return []
    return toolsOf(record, await latencyOf(host, id))
  }
  return withDistinctNames((await Promise.all([...new Set(ids)].map(find))).flat())
}
