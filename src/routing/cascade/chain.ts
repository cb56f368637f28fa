import type { CascadeSpec, ModelRecord } from '../../models/spec.ts'
import type { Store } from '../../store/store.ts'

/** The members that a cascade asks, in order. */
export async function chainOf(_store: Store, { spec }: ModelRecord<CascadeSpec>): Promise<string[]> {
  return spec.models
}
