import { DurableObject } from 'cloudflare:workers'
import type { Env } from './env.ts'
import type { RunningEpisode } from './evaluation.ts'

export class Stepper extends DurableObject<Env> {}

export async function peekStepped(_env: Env, _id: string): Promise<RunningEpisode | undefined> {
  return undefined
}
