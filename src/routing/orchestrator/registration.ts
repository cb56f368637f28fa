import { ApiError, checkDistinct, oneOf, quote } from '../../core/errors.ts'
import type { OrchestratorSpec } from '../../models/spec.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import { listModelRows } from '../../store/models.ts'
import type { Store } from '../../store/store.ts'
import { checkTools } from '../../tools/catalog.ts'
import { toolIdsOf } from '../kinds.ts'
import { specOf } from '../registry.ts'
import { MAX_EXPERTS } from './orchestrator-8b.ts'
import { DEFAULT_PROMPTS } from './prompts.ts'

/** Refuses, at registration, settings that could not work. */
export async function checkOrchestrator(store: Store, spec: OrchestratorSpec): Promise<void> {
  const { conductor, models, format, prompts = {} } = spec
  const scripted = [conductor, ...models].find(isScripted)
  if (scripted) {
    const message = `${quote(scripted)} is scripted, so it can neither conduct nor answer a conductor. Name a language model.`
    throw new ApiError(422, 'scripted_model', message, scripted === conductor ? 'conductor' : 'models')
  }
  checkDistinct(models, 'models')
  if (format === 'orchestrator-8b' && (models.length === 0 || models.length > MAX_EXPERTS)) {
    const message = `The format orchestrator-8b has aliases for 1 to ${MAX_EXPERTS} models, not ${models.length}. List them from the strongest down.`
    throw new ApiError(422, 'invalid_value', message, 'models')
  }
  const unknown = Object.keys(prompts).find((name) => !Object.hasOwn(DEFAULT_PROMPTS, name))
  if (unknown !== undefined) {
    const message = `There is no prompt ${quote(unknown)}. Use one of ${oneOf(Object.keys(DEFAULT_PROMPTS))}.`
    throw new ApiError(400, 'unknown_field', message, 'prompts')
  }
  await checkTools(store, spec.tools)
}

export async function modelsUsingTool(store: Store, toolId: string): Promise<string[]> {
  return (await listModelRows(store)).filter((row) => toolIdsOf(specOf(row)).includes(toolId)).map(({ id }) => id)
}
