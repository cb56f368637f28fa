// How the rest of the server reaches an episode that a trainer drives.

import type { RunningEpisode } from '../evaluations/coordinator.ts'
import type { Services } from '../routing/services.ts'
import type { Answer, Opened } from './answers.ts'
import type { StepRequest } from './episodes.ts'
import { type Asker, unpack } from './errors.ts'
import type { Setup } from './setup.ts'

/** The object that holds an open episode. Arguments and results cross as JSON text. */
export interface StepperClient {
  open(setup: string, mayRepeat: boolean): Promise<string>
  step(id: string, request: string): Promise<string>
  abandon(id: string, asker: Asker): Promise<string>
  peek(id: string): Promise<string>
}

export interface SteppingServices extends Services {
  stepper(episode: string): StepperClient
}

export async function openStepped(services: SteppingServices, setup: Setup, mayRepeat = false): Promise<Opened> {
  return unpack(await services.stepper(setup.id).open(JSON.stringify(setup), mayRepeat))
}

export async function takeStep(services: SteppingServices, id: string, request: StepRequest): Promise<Answer> {
  return unpack(await services.stepper(id).step(id, JSON.stringify(request)))
}

export async function abandonStepped(services: SteppingServices, id: string, asker: Asker): Promise<void> {
  unpack(await services.stepper(id).abandon(id, asker))
}

export async function peekStepped(services: SteppingServices, id: string): Promise<RunningEpisode | undefined> {
  return unpack(await services.stepper(id).peek(id))
}
