import { leafModel } from './leaf.ts'
import type { Model } from './model.ts'
import type { DeviceSpec, ModelRecord } from './spec.ts'

/** Tells a device's connect token from a key. */
export const TOKEN_PREFIX = 'rd_'

/** A model on a machine that dials in. */
export function deviceModel(record: ModelRecord<DeviceSpec>): Model {
  return leafModel(record, {
    address: () => "its connector's --upstream",
    send: (request, _adaptations, { host }, signal) => host.relay(record.spec.id, request, signal),
  })
}
