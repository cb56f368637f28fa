import type { Model } from '../../models/model.ts'
import type { ModelRecord, RouterSpec } from '../../models/spec.ts'
import { tighten } from '../../scoring/preferences.ts'
import { decide } from './decide.ts'
import { follow } from './fallback.ts'
import { loadPanel } from './panel.ts'

/** A model that hands each turn to one of its members. */
export function routerModel(record: ModelRecord<RouterSpec>): Model {
  const { spec } = record
  return {
    record,
    async complete(request, context) {
      const { host, journal, meter, path } = context
      const constraints = tighten(spec.constraints, context.constraints)
      const route = await journal.once(`${path}/route`, async () => {
        const preferences = context.preferences ?? spec.preferences
        return decide(await loadPanel(host, record), request, preferences, { constraints, room: meter.room })
      })
      return follow(spec.id, route, request, { ...context, constraints })
    },
  }
}
