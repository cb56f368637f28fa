import { DurableObject } from 'cloudflare:workers'
import type { Env } from './env.ts'

export class Device extends DurableObject<Env> {}

export async function relay(_env: Env, _id: string, _body: string, _signal: AbortSignal): Promise<Response> {
  throw new Error('Not built yet.')
}

export async function isOnline(_env: Env, _id: string): Promise<boolean> {
  return false
}

export async function disconnect(_env: Env, _id: string): Promise<void> {}
