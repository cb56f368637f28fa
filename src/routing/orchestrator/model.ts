import { checkDistinct } from '../../distinct.ts'
import { ApiError, oneOf, quote } from '../../errors.ts'
import type { CallContext, ChatRequest, Model, Reply } from '../../models/model.ts'
import type { ModelRecord, OrchestratorSpec } from '../../models/spec.ts'
import { choicesAskedFor } from '../../models/wire/request.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import { tighten } from '../../scoring/preferences.ts'
import type { Store } from '../../store/store.ts'
import { takeTurn } from '../handover.ts'
import { findTools, requireToolRecord } from '../tools/catalog.ts'
import { inRole } from '../tools/tool.ts'
import { conduct } from './conduct.ts'
import { expertTool, handOverTool } from './delegate.ts'
import { findExperts } from './experts.ts'
import type { Format, Setting } from './format.ts'
import { DEFAULT_PROMPTS } from './prompts.ts'
import { questionFormat } from './question-format.ts'
import { MOST_EXPERTS, releasedToolFormat } from './released.ts'
import { toolFormat } from './tool-format.ts'
import { describeWishes } from './wishes.ts'

function formatOf({ format }: OrchestratorSpec, setting: Setting, { preferences }: CallContext): Format {
  const { request, tools, experts, prompts } = setting
  const wishes = (offered: { id: string; name: string }[]): string =>
    `The user's preferences: ${describeWishes(preferences, offered)}`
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

/** Refuses, at registration, settings that could not work. */
export async function checkOrchestrator(store: Store, spec: OrchestratorSpec): Promise<void> {
  const { conductor, models, format, prompts = {} } = spec
  const scripted = [conductor, ...models].find(isScripted)
  if (scripted) {
    const message = `${quote(scripted)} is scripted, so it can neither conduct nor answer a conductor. Name a language model.`
    throw new ApiError(422, 'scripted_model', message, scripted === conductor ? 'conductor' : 'models')
  }
  checkDistinct(models, 'models')
  if (format === 'orchestrator-8b' && (models.length === 0 || models.length > MOST_EXPERTS)) {
    const message = `The format orchestrator-8b has aliases for 1 to ${MOST_EXPERTS} models, not ${models.length}. List them from the strongest down.`
    throw new ApiError(422, 'invalid_value', message, 'models')
  }
  const unknown = Object.keys(prompts).find((name) => !Object.hasOwn(DEFAULT_PROMPTS, name))
  if (unknown !== undefined) {
    const message = `There is no prompt ${quote(unknown)}. Use one of ${oneOf(Object.keys(DEFAULT_PROMPTS))}.`
    throw new ApiError(400, 'unknown_field', message, 'prompts')
  }
  for (const id of spec.tools) await requireToolRecord(store, id)
}
