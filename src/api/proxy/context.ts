// What every proxied route does before it calls a model.

import type { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import type { Fields } from '../../core/json.ts'
import { combineConstraints, constraintsSchema, preferencesSchema } from '../../core/preferences.ts'
import { parse, parseJson } from '../../core/validation.ts'
import { type Caller, hasBudget, requireModels } from '../../ledger/keys.ts'
import { fieldThatChoosesModel } from '../../models/extras.ts'
import type { CallContext } from '../../models/model.ts'
import { type ContextOptions, createContext } from '../../routing/context.ts'
import type { RouteInput } from '../http/route.ts'
import type { ProxiedBody } from './protocol.ts'

const PREFERENCES = 'x-rostrum-preferences'
const CONSTRAINTS = 'x-rostrum-constraints'

export const PROXY_HEADERS = {
  [PREFERENCES]: "The body's `preferences`, as JSON.",
  [CONSTRAINTS]: "The body's `constraints`, as JSON.",
}

function fromHeader<Value>(headers: Headers, name: string, schema: z.ZodType<Value>): Value | undefined {
  const text = headers.get(name)
  if (!text) return undefined
  const where = `The header ${name}`
  // A preset's name is taken without its quotes too.
  return parse(schema, /^[a-z]+$/.test(text) ? text : parseJson(text, where), where)
}

/** Refuses, from a key that lists its models, a field that has a gateway upstream choose another. */
function refuseModelChoices({ key }: Caller, request: Fields): void {
  const field = key?.models && fieldThatChoosesModel(request)
  if (!field) return
  const message =
    `This key may use only the models that it lists, and ${quote(field)} lets the provider choose another. ` +
    'Drop it, and name a router to fall back.'
  throw new ApiError(403, 'model_not_allowed', message, field)
}

/** Checks that the key may make this request, which is in its internal form, and returns the context of its calls. */
export function proxyContext(
  { c, services, caller, body }: RouteInput<string, unknown, ProxiedBody>,
  request: Fields,
  options: Pick<ContextOptions, 'signal' | 'onDelta'> = {},
): CallContext {
  const { model, preferences, constraints } = body
  requireModels(caller, [model])
  refuseModelChoices(caller, request)
  const { headers, signal } = c.req.raw
  return createContext(services, {
    payer: { request: c.get('requestId'), key: caller.key?.id, requestedModel: model },
    reserves: hasBudget(caller),
    interactive: true,
    signal,
    preferences: preferences ?? fromHeader(headers, PREFERENCES, preferencesSchema),
    constraints: combineConstraints(constraints ?? undefined, fromHeader(headers, CONSTRAINTS, constraintsSchema)),
    ...options,
  })
}

const HUNG_UP = new ApiError(499, 'client_closed', 'The client hung up before the reply was complete.')

export function unlessHungUp<Value>(work: Promise<Value>, { signal }: CallContext): Promise<Value> {
  return work.catch((error: unknown) => Promise.reject(signal.aborted ? HUNG_UP : error))
}
