import type { Fields } from '../core/json.ts'
import type { CallContext, ChatRequest, Model, Reply } from '../models/model.ts'
import { paramsOf } from '../models/spec.ts'

/** Calls the judge or the simulated user. `path` is the call's key in the journal. */
export type SuiteModelCall = (request: ChatRequest, path: string, suiteParams?: Fields) => Promise<Reply>

/** The request fields that a suite asks for, less those that the model's own `params` set. */
export function paramsFor(model: Model, suiteParams: Fields = {}): Fields {
  const own = paramsOf(model.record.spec)
  return Object.fromEntries(Object.entries(suiteParams).filter(([name]) => !(name in own)))
}

/** The judge and the user belong to the suite: the agent's preferences and cost limit are not theirs, but `localOnly` is. */
export function suiteModelCall(role: 'judge' | 'user', id: string, context: CallContext): SuiteModelCall {
  const constraints = { localOnly: context.constraints.localOnly }
  return async (request, path, suiteParams) => {
    const model = await context.host.resolve(id)
    const own = { ...context, role, path, constraints, preferences: undefined, attempt: undefined }
    return model.complete({ ...paramsFor(model, suiteParams), ...request }, own)
  }
}
