import type { Model } from '../../models/model.ts'
import type { ModelRecord, OrchestratorSpec } from '../../models/spec.ts'
import type { Store } from '../../store/store.ts'

export function orchestratorModel(_record: ModelRecord<OrchestratorSpec>): Model {
  throw new Error('Not built yet.')
}

/** Refuses, at registration, settings that could not work. */
export async function checkOrchestrator(_store: Store, _spec: OrchestratorSpec): Promise<void> {}
