import { ApiError, quote } from '../errors.ts'
import { fieldThatChoosesModel } from '../models/extras.ts'
import type { Fields } from '../models/wire/json.ts'
import type { Caller } from './framework/caller.ts'

/** Refuses, from a key that lists its models, a field that has a gateway upstream choose another. */
export function refuseModelChoices({ key }: Caller, request: Fields): void {
  const field = key?.models && fieldThatChoosesModel(request)
  if (!field) return
  const message =
    `This key may use only the models that it lists, and ${quote(field)} lets the provider choose another. ` +
    'Drop it, and name a router to fall back.'
  throw new ApiError(403, 'model_not_allowed', message, field)
}
