import { DurableObject } from 'cloudflare:workers'
import type { Env } from './env.ts'

export class Documents extends DurableObject<Env> {
  search(_query: string, _limit: number): { id: string; title: string; text: string }[] {
    throw new Error('Not built yet.')
  }
}
