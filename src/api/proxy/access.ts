// What every proxied route does before it calls a model.

import { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import type { Fields } from '../../core/json.ts'
import { LIMITS } from '../../core/limits.ts'
import { combineConstraints, constraintsSchema, preferencesSchema } from '../../core/preferences.ts'
import { parse, parseJson } from '../../core/validation.ts'
import { episodeAccess } from '../../evaluations/program/model-access.ts'
import { requireModels } from '../../ledger/keys.ts'
import { fieldThatChoosesModel } from '../../models/extras.ts'
import type { ContextOptions } from '../../routing/context.ts'
import { liveAccess } from '../../routing/live-access.ts'
import type { ModelAccess } from '../../routing/model-access.ts'
import type { RouteInput } from '../http/route.ts'
import { EPISODE, episodeNameOf } from './episode-name.ts'
import type { ProxiedBody } from './protocol.ts'

const PREFERENCES = 'x-rostrum-preferences'
const CONSTRAINTS = 'x-rostrum-constraints'
const ATTEMPT = 'x-rostrum-attempt'

const attemptSchema = z.int().min(1).max(1000)

/** What all proxied routes have in common. */
export const PROXIED = {
  method: 'post',
  scopes: ['chat'],
  takesEpisodeToken: true,
  maxBodyBytes: LIMITS.uploadBytes,
  headers: {
    [PREFERENCES]: "The body's `preferences`, as JSON.",
    [CONSTRAINTS]: "The body's `constraints`, as JSON.",
    [EPISODE]: "The name of the live episode that it belongs to. `maxCostUsd` then bounds all that episode's calls.",
    [ATTEMPT]: 'Which attempt at an episode this is, from 1. It chooses the member of a cascade that verifies.',
  },
} as const

function fromHeader<Value>(headers: Headers, name: string, schema: z.ZodType<Value>): Value | undefined {
  const text = headers.get(name)
  if (!text) return undefined
  const where = `The header ${name}`
  // A preset's name is taken without its quotes too.
  return parse(schema, /^[a-z]+$/.test(text) ? text : parseJson(text, where), where)
}

/** Refuses a field that has a gateway upstream choose another model. */
function refuseModelChoices(request: Fields, reason: string): void {
  const field = fieldThatChoosesModel(request)
  if (!field) return
  const message = `${reason}, and ${quote(field)} lets the provider choose another. Drop it, and name a router to fall back.`
  throw new ApiError(403, 'model_not_allowed', message, field)
}

/** Checks that the key may make this request, which is in its internal form, and returns its way to the model. */
export async function openAccess(
  { c, services, caller, episode, body }: RouteInput<string, unknown, ProxiedBody>,
  request: Fields,
  options: Pick<ContextOptions, 'signal' | 'onDelta' | 'explain'> = {},
): Promise<ModelAccess> {
  const { model, preferences, constraints } = body
  const { headers, signal } = c.req.raw
  if (episode) {
    refuseModelChoices(request, 'An episode tests one model')
    return episodeAccess(services, episode, { requestId: c.get('requestId'), named: model, signal, ...options })
  }
  requireModels(caller, [model])
  if (caller.key?.models) refuseModelChoices(request, 'This key may use only the models that it lists')
  return liveAccess(services, {
    key: caller.key,
    requestId: c.get('requestId'),
    named: model,
    episode: episodeNameOf(headers),
    waitUntil: (work) => c.executionCtx.waitUntil(work),
    signal,
    preferences: preferences ?? fromHeader(headers, PREFERENCES, preferencesSchema),
    constraints: combineConstraints(constraints ?? undefined, fromHeader(headers, CONSTRAINTS, constraintsSchema)),
    attempt: fromHeader(headers, ATTEMPT, attemptSchema),
    ...options,
  })
}

const HUNG_UP = new ApiError(499, 'client_closed', 'The client hung up before the reply was complete.')

export function unlessHungUp<Value>(work: Promise<Value>, { signal }: ModelAccess): Promise<Value> {
  return work.catch((error: unknown) => Promise.reject(signal.aborted ? HUNG_UP : error))
}
