import { ApiError, quote } from '../../core/errors.ts'
import { combineConstraints } from '../../core/preferences.ts'
import type { CallContext, ChatRequest, Model, Reply } from '../../models/model.ts'
import { choicesAskedFor } from '../../models/params.ts'
import { constraintsOf, type ModelRecord, type OrchestratorSpec } from '../../models/spec.ts'
import { withoutOriginal } from '../../models/wire/original.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import { findTools } from '../../tools/catalog.ts'
import { inRole } from '../../tools/tool.ts'
import { takeTurn } from '../handover.ts'
import { createModel, kindOf } from '../kinds.ts'
import { conduct } from './conduct.ts'
import { findExperts } from './experts.ts'
import type { ConductorFormat } from './format.ts'
import { orchestrator8bToolFormat } from './orchestrator-8b.ts'
import { orchestrator8bQuestionFormat } from './orchestrator-8b-questions.ts'
import { DEFAULT_PROMPTS } from './prompts.ts'
import type { ConductorSession } from './session.ts'
import { defaultFormat, toolFormat } from './tool-format.ts'

function formatOf({ format }: OrchestratorSpec, session: ConductorSession): ConductorFormat {
  // Orchestrator-8B's formats have nothing to call once the constraints have removed every expert.
  if (format !== 'orchestrator-8b' || session.experts.length === 0) return defaultFormat(session)
  return session.request.tools?.length ? orchestrator8bToolFormat(session) : orchestrator8bQuestionFormat(session)
}

async function orchestrate(spec: OrchestratorSpec, asked: ChatRequest, given: CallContext): Promise<Reply> {
  const request = withoutOriginal(asked, `the orchestrator ${quote(spec.id)}`)
  if (choicesAskedFor(request) > 1) {
    const message = `${quote(spec.id)} is an orchestrator, and gives one reply. Drop "n", or send the request again.`
    throw new ApiError(400, 'invalid_value', message, 'n')
  }
  const constraints = combineConstraints(spec.constraints, given.constraints)
  const preferences = given.preferences ?? spec.preferences
  const context = { ...given, constraints, preferences }
  const [conductor, experts, tools] = await Promise.all([
    context.host.resolve(spec.conductor),
    findExperts(context.host, spec.models, constraints),
    findTools(context, spec.tools),
  ])
  if (experts.length + tools.length === 0) return takeTurn(conductor, request, inRole('conductor', context))
  const prompts = { ...DEFAULT_PROMPTS, ...spec.prompts }
  const settings = { modelId: spec.id, role: 'conductor' as const, maxTurns: spec.maxTurns, preferences, prompts }
  const session = { ...settings, conductor, request, tools, experts, notes: [] }
  return conduct(session, formatOf(spec, session), context)
}

/** A conductor with models and tools to call. */
export function orchestratorModel(record: ModelRecord<OrchestratorSpec>): Model {
  return { record, complete: (request, context) => orchestrate(record.spec, request, context) }
}

/** It gets as many turns as a conductor has by default, so that the two can be compared. */
const DEFAULTS = { maxTurns: 50, experts: [], prompts: DEFAULT_PROMPTS }

/** A model with Rostrum's own tools beside the caller's. It gets no experts and no further prompt. */
export function withAddedTools(model: Model, ids: string[]): Model {
  const { record } = model
  const { spec } = record
  if (isScripted(spec.id)) return model
  const extended = kindOf(spec).addTools?.(spec, ids)
  if (extended) return createModel({ ...record, spec: extended })
  return {
    record,
    async complete(asked, given) {
      const request = withoutOriginal(asked, `${quote(spec.id)} with added tools`)
      // The tools are called from outside a router, and are still bound by its constraints.
      const context = { ...given, constraints: combineConstraints(constraintsOf(spec), given.constraints) }
      const tools = await findTools(context, ids)
      if (tools.length === 0) return model.complete(request, context)
      const { role } = context
      const session = { ...DEFAULTS, modelId: spec.id, conductor: model, role, request, tools, notes: [] }
      return conduct(session, toolFormat(session), context)
    },
  }
}
