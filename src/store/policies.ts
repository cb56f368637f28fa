import type { Store } from './store.ts'

export async function deletePolicies(_store: Store, _model: string): Promise<void> {}
