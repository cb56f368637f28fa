import { combineConstraints } from '../../core/preferences.ts'
import type { Model } from '../../models/model.ts'
import type { ModelRecord, RouterSpec } from '../../models/spec.ts'
import { exclusionsOf } from '../constraints.ts'
import { callWithFallback } from '../fallback.ts'
import { decideRoute } from './decide.ts'
import { loadRouterState } from './state.ts'

/** A model that hands each turn to one of its members. */
export function routerModel(record: ModelRecord<RouterSpec>): Model {
  const { spec } = record
  return {
    record,
    async complete(request, context) {
      const { host, journal, meter, path } = context
      const constraints = combineConstraints(spec.constraints, context.constraints)
      const route = await journal.once(`${path}/route`, async () => {
        const state = await loadRouterState(host, record)
        const exclusions = await exclusionsOf(host, spec.models, { constraints, call: { request, room: meter.room } })
        return decideRoute({ ...state, request, exclusions }, context.preferences)
      })
      return callWithFallback(spec.id, route, request, { ...context, constraints })
    },
  }
}
