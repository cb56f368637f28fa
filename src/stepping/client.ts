// Calls to the Durable Object that holds a trainer's open episode.

import { ApiError } from '../core/errors.ts'
import type { RunningEpisode } from '../evaluations/coordinator.ts'
import type { Services } from '../routing/services.ts'
import type { StepCaller, StepRequest } from './open-episodes.ts'
import type { OpenedEpisode, StepResponse } from './responses.ts'
import type { EpisodeSetup } from './setup.ts'

/** Arguments and results cross as JSON text, since the types of RPC cannot express a message's open shape. */
export interface StepperClient {
  open(setup: string, mayRepeat: boolean): Promise<string>
  step(id: string, request: string): Promise<string>
  abandon(id: string, caller: StepCaller): Promise<string>
  peek(id: string): Promise<string>
  grant(hash: string, grant: string, expiresAt: number): Promise<void>
  isGranted(hash: string): Promise<boolean>
  rpc(hash: string, session: string, request: string): Promise<string>
}

export interface SteppingServices extends Services {
  /** The object for an episode's id, or for the hash of an OpenEnv token. */
  stepper(id: string): StepperClient
}

/** A value or an `ApiError`, as JSON. An error that is thrown across RPC loses its class and its fields. */
export async function encodeResult(work: () => Promise<unknown>): Promise<string> {
  try {
    return JSON.stringify({ value: await work() })
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    const { status, code, message, param, headers } = error
    return JSON.stringify({ refusal: { status, code, message, param, headers } })
  }
}

export function decodeResult<Value>(text: string): Value {
  const { value, refusal }: { value: Value; refusal?: ApiError } = JSON.parse(text)
  if (refusal) throw new ApiError(refusal.status, refusal.code, refusal.message, refusal.param, refusal.headers)
  return value
}

export async function openStepped(
  services: SteppingServices,
  setup: EpisodeSetup,
  mayRepeat = false,
): Promise<OpenedEpisode> {
  return decodeResult(await services.stepper(setup.id).open(JSON.stringify(setup), mayRepeat))
}

export async function takeStep(services: SteppingServices, id: string, request: StepRequest): Promise<StepResponse> {
  return decodeResult(await services.stepper(id).step(id, JSON.stringify(request)))
}

export async function abandonStepped(services: SteppingServices, id: string, caller: StepCaller): Promise<void> {
  decodeResult(await services.stepper(id).abandon(id, caller))
}

export async function peekStepped(services: SteppingServices, id: string): Promise<RunningEpisode | undefined> {
  return decodeResult(await services.stepper(id).peek(id))
}
