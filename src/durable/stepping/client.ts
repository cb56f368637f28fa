// How the rest of the server reaches an episode that a trainer drives.
import type { Answer, Opened } from '../../routing/training/answers.ts'
import type { Setup } from '../../routing/training/setup.ts'
import { hashSeed } from '../../scoring/random.ts'
import type { Env } from '../env.ts'
import type { RunningEpisode } from '../evaluation.ts'
import type { Stepper } from '../stepper.ts'
import type { StepRequest } from './episodes.ts'
import { type Asker, unpack } from './refusals.ts'

/** Changing this strands the episodes that are open. */
const STEPPERS = 16

export function stepperOf(env: Env, id: string): DurableObjectStub<Stepper> {
  return env.STEPPERS.getByName(`stepper-${hashSeed(id) % STEPPERS}`)
}

export async function openStepped(env: Env, setup: Setup, mayRepeat = false): Promise<Opened> {
  return unpack(await stepperOf(env, setup.id).open(JSON.stringify(setup), mayRepeat))
}

export async function takeStep(env: Env, id: string, request: StepRequest): Promise<Answer> {
  return unpack(await stepperOf(env, id).step(id, JSON.stringify(request)))
}

export async function abandonStepped(env: Env, id: string, asker: Asker): Promise<void> {
  unpack(await stepperOf(env, id).abandon(id, asker))
}

export async function peekStepped(env: Env, id: string): Promise<RunningEpisode | undefined> {
  return unpack(await stepperOf(env, id).peek(id))
}
