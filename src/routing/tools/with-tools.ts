import type { Model } from '../../models/model.ts'
import { tighten } from '../../scoring/preferences.ts'
import { conduct } from '../orchestrator/conduct.ts'
import { orchestratorModel } from '../orchestrator/model.ts'
import { DEFAULT_PROMPTS } from '../orchestrator/prompts.ts'
import { toolFormat } from '../orchestrator/tool-format.ts'
import { findTools } from './catalog.ts'

/** As many as a conductor has by default, so that the two can be compared. */
const MAX_TURNS = 50

/** A model with Rostrum's own tools beside the caller's. It gets no experts and no further prompt. */
export function withTools(model: Model, ids: string[]): Model {
  const { record } = model
  const { spec } = record
  if (spec.kind === 'baseline') return model
  if (spec.kind === 'orchestrator')
    return orchestratorModel({ ...record, spec: { ...spec, tools: [...spec.tools, ...ids] } })
  return {
    record,
    async complete(request, given) {
      // The tools are called from outside a router, and are still bound by its constraints.
      const own = spec.kind === 'router' ? spec.constraints : undefined
      const context = { ...given, constraints: tighten(own, given.constraints) }
      const tools = await findTools(context, ids)
      if (tools.length === 0) return model.complete(request, context)
      const setting = { by: spec.id, request, tools, experts: [], prompts: DEFAULT_PROMPTS }
      return conduct(
        { ...setting, conductor: model, role: context.role, maxTurns: MAX_TURNS },
        toolFormat(setting),
        context,
      )
    },
  }
}
