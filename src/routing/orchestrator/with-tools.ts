import { tighten } from '../../core/preferences.ts'
import type { Model } from '../../models/model.ts'
import { constraintsOf } from '../../models/spec.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import { findTools } from '../../tools/catalog.ts'
import { createModel, kindOf } from '../kinds.ts'
import { conduct } from './conduct.ts'
import { DEFAULT_PROMPTS } from './prompts.ts'
import { toolFormat } from './tool-format.ts'

/** It gets as many turns as a conductor has by default, so that the two can be compared. */
const DEFAULTS = { maxTurns: 50, experts: [], prompts: DEFAULT_PROMPTS }

/** A model with Rostrum's own tools beside the caller's. It gets no experts and no further prompt. */
export function withTools(model: Model, ids: string[]): Model {
  const { record } = model
  const { spec } = record
  if (isScripted(spec.id)) return model
  const extended = kindOf(spec).addTools?.(spec, ids)
  if (extended) return createModel({ ...record, spec: extended })
  return {
    record,
    async complete(request, given) {
      // The tools are called from outside a router, and are still bound by its constraints.
      const context = { ...given, constraints: tighten(constraintsOf(spec), given.constraints) }
      const tools = await findTools(context, ids)
      if (tools.length === 0) return model.complete(request, context)
      const { role } = context
      const session = { ...DEFAULTS, modelId: spec.id, conductor: model, role, request, tools, notes: [] }
      return conduct(session, toolFormat(session), context)
    },
  }
}
