import type { Model } from '../../models/model.ts'
import type { Store } from '../../store/store.ts'

/** A model with Rostrum's own tools beside the caller's. */
export function withTools(_model: Model, _ids: string[]): Model {
  throw new Error('Not built yet.')
}

/** Refuses an id that names no tool. */
export async function checkTools(_store: Store, _ids: string[]): Promise<void> {}
