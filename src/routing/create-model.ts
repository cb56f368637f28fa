import { baselineModel } from '../models/baselines.ts'
import { deviceModel } from '../models/device.ts'
import { endpointModel } from '../models/endpoint.ts'
import type { Model } from '../models/model.ts'
import type { ModelRecord } from '../models/spec.ts'
import { orchestratorModel } from './orchestrator/model.ts'
import { routerModel } from './router/model.ts'

/** The one place that asks which kind a model is in order to call it. */
export function createModel({ spec, ...record }: ModelRecord): Model {
  switch (spec.kind) {
    case 'endpoint':
      return endpointModel({ ...record, spec })
    case 'device':
      return deviceModel({ ...record, spec })
    case 'baseline':
      return baselineModel({ ...record, spec })
    case 'router':
      return routerModel({ ...record, spec })
    case 'orchestrator':
      return orchestratorModel({ ...record, spec })
  }
}
