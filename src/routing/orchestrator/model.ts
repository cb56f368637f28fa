import { ApiError, quote } from '../../core/errors.ts'
import { tighten } from '../../core/preferences.ts'
import type { CallContext, ChatRequest, Model, Reply } from '../../models/model.ts'
import { choicesAskedFor } from '../../models/params.ts'
import type { ModelRecord, OrchestratorSpec } from '../../models/spec.ts'
import { findTools } from '../../tools/catalog.ts'
import { inRole } from '../../tools/tool.ts'
import { takeTurn } from '../handover.ts'
import { conduct } from './conduct.ts'
import { expertTool, handOverTool } from './delegate.ts'
import { findExperts } from './experts.ts'
import type { ConductorFormat, ConductorSetup } from './format.ts'
import { describePreferences } from './preferences.ts'
import { DEFAULT_PROMPTS } from './prompts.ts'
import { questionFormat } from './question-format.ts'
import { releasedToolFormat } from './released.ts'
import { toolFormat } from './tool-format.ts'

function formatOf(
  { format }: OrchestratorSpec,
  setting: ConductorSetup,
  { preferences }: CallContext,
): ConductorFormat {
  const { request, tools, experts, prompts } = setting
  const wishes = (offered: { id: string; name: string }[]): string =>
    `The user's preferences: ${describePreferences(preferences, offered)}`
  // The released formats have nothing to call once the constraints have removed every expert.
  if (format === 'orchestrator-8b' && experts.length > 0) {
    return request.tools?.length ? releasedToolFormat(setting, wishes) : questionFormat(setting, wishes)
  }
  const handOver = {
    tool: handOverTool(experts),
    find: (alias: string) => experts.find((expert) => expert.alias === alias),
  }
  return toolFormat(
    { ...setting, tools: [...experts.map((expert) => expertTool(expert, request)), ...tools] },
    { system: (offered) => `${prompts.system}\n\n${wishes(offered)}`, ...(experts.length > 0 && { handOver }) },
  )
}

async function orchestrate(spec: OrchestratorSpec, request: ChatRequest, given: CallContext): Promise<Reply> {
  if (choicesAskedFor(request) > 1) {
    const message = `${quote(spec.id)} is an orchestrator, and gives one reply. Drop "n", or send the request again.`
    throw new ApiError(400, 'invalid_value', message, 'n')
  }
  const constraints = tighten(spec.constraints, given.constraints)
  const context = { ...given, constraints, preferences: given.preferences ?? spec.preferences }
  const [conductor, experts, tools] = await Promise.all([
    context.host.resolve(spec.conductor),
    findExperts(context.host, spec.models, constraints),
    findTools(context, spec.tools),
  ])
  if (experts.length + tools.length === 0) return takeTurn(conductor, request, inRole('conductor', context))
  const setting = { by: spec.id, request, tools, experts, prompts: { ...DEFAULT_PROMPTS, ...spec.prompts } }
  const session = { ...setting, conductor, role: 'conductor' as const, maxTurns: spec.maxTurns }
  return conduct(session, formatOf(spec, setting, context), context)
}

/** A conductor with models and tools to call. */
export function orchestratorModel(record: ModelRecord<OrchestratorSpec>): Model {
  return { record, complete: (request, context) => orchestrate(record.spec, request, context) }
}
