import type { Model } from '../../models/model.ts'
import type { ModelRecord, RouterSpec } from '../../models/spec.ts'

export function routerModel(_record: ModelRecord<RouterSpec>): Model {
  throw new Error('Not built yet.')
}
