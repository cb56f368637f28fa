import type { Call } from '../core/call.ts'
import { ConstraintError } from '../core/errors.ts'
import type { CallContext } from '../models/model.ts'
import { type RecoverableError, recoverableIfConstraint, recoverableIfModelFault, tryJournaled } from './recovery.ts'
import { ServiceError } from './service.ts'
import { costPerCall, isLocal, type ToolSpec } from './spec.ts'
import { inRole, type LoggingContext, type Tool, type ToolOutput, toolError, truncateText } from './tool.ts'

const MAX_OUTPUT = 16_000

/** Records one call as one row of the ledger. A failed request that is not billable leaves none. */
async function charge(spec: ToolSpec, context: CallContext, work: () => Promise<ToolOutput>): Promise<ToolOutput> {
  const { meter, role, path, signal, constraints } = inRole('tool', context)
  if (constraints.localOnly && !isLocal(spec)) {
    throw new ConstraintError('localOnly', `The tool "${spec.id}" is not local, and localOnly is set.`)
  }
  const cost = costPerCall(spec)
  const plan = { model: spec.id, role, path, price: null, worstCase: cost, maxCostUsd: constraints.maxCostUsd }
  const call = await meter.open(plan, signal)
  const startedAt = Date.now()

  function settle(status: Call['status']): Promise<Call> {
    const source = status === 'ok' ? 'price' : 'estimate'
    const costSource = cost === null ? null : source
    const latencyMs = Date.now() - startedAt
    return call.settle({ status, usage: null, price: null, cost, costSource, latencyMs, repairs: [] })
  }

  const output = await work().catch(async (error: unknown) => {
    if (signal.aborted) await settle('cut')
    else await (error instanceof ServiceError && error.traits.billable ? settle('failed') : call.release())
    throw error
  })
  await settle('ok')
  return { ...output, content: truncateText(output.content, MAX_OUTPUT) }
}

function errorOutputOf({ cause, message }: RecoverableError): ToolOutput {
  if (cause === 'fault') return { ...toolError('This tool is not answering. Go on without it.'), warnings: [message] }
  if (cause === 'local') return toolError('This tool is not allowed for this request. Go on without it.')
  return { ...toolError('This tool costs more than is left to spend. Go on without it.'), overCostLimit: true }
}

/** Checks each call against the constraints, meters it, journals its result and adds it to the episode's log. */
export function withMetering(spec: ToolSpec, name: string, work: Tool['run']): Tool['run'] {
  return async (args, context: LoggingContext) => {
    const { journal, path, toolLog } = context
    // The log is not journaled: a replay builds it again from the journaled results.
    function log({ content: result, failed = false }: ToolOutput): void {
      toolLog?.calls.push({ tool: spec.id, name, arguments: args, result, failed, position: toolLog.position() })
    }
    const run = (): Promise<ToolOutput> => journal.once(path, () => charge(spec, context, () => work(args, context)))
    // A waiting client is better off with an answer. In an episode an outage must be an error, and not a lower score.
    const recoverable = context.interactive ? recoverableIfModelFault : recoverableIfConstraint
    const tried = await tryJournaled(context, run, recoverable).catch((error: unknown) => {
      // The service may have acted, and a router or a conductor may continue the episode without its answer.
      if (error instanceof ServiceError) log(toolError('This tool did not answer.'))
      throw error
    })
    const output = 'value' in tried ? tried.value : errorOutputOf(tried.failure)
    log(output)
    return output
  }
}
