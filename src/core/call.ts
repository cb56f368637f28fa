import { z } from 'zod'
import type { Nano } from './money.ts'

const rate = z.number().min(0).max(100_000)

export const priceSchema = z
  .strictObject({
    input: rate,
    output: rate,
    cachedInput: rate.optional(),
    cacheWrite: rate.optional(),
    cacheWrite1h: rate.optional(),
  })
  .describe(
    'USD per million tokens. `cachedInput` and `cacheWrite` default to `input`, and `cacheWrite1h` to twice that.',
  )
export type Price = z.infer<typeof priceSchema>

/** Input includes cache reads and writes, and output includes reasoning. */
export interface Usage {
  inputTokens: number
  cachedInputTokens: number
  cacheWriteTokens: number
  /** The part of `cacheWriteTokens` that is kept for an hour, at a higher rate. */
  cacheWrite1hTokens?: number
  outputTokens: number
  reasoningTokens: number
}

/** The tokens of another model that the provider consulted during a call. They are no part of the call's own `usage`. */
export interface AdvisorCharge {
  model: string
  usage: Usage
  price: Price
}

export const ROLES = ['agent', 'conductor', 'expert', 'tool', 'judge', 'user', 'author', 'check'] as const
export type Role = (typeof ROLES)[number]

/** `failed` was billed and not used, `cut` was aborted before it ended, and `lost` was in flight at a crash. */
export const CALL_STATUSES = ['ok', 'failed', 'cut', 'lost'] as const
export const COST_SOURCES = ['provider', 'price', 'estimate'] as const

/** Who pays for a call, and what they asked for. */
export interface Payer {
  request?: string
  key?: string
  evaluation?: string
  episode?: string
  job?: string
  /** The id that the client named, or that is being evaluated. For a composite, the call's `model` is a member. */
  requestedModel?: string
}

/** One request that reached a real model or a paid tool: one row of the ledger. */
export interface Call extends Payer {
  id: string
  createdAt: number
  /** The id of the model or tool. */
  model: string
  role: Role
  /** Where it stands among the calls of its request or episode, such as `turn/3/expert/1`. */
  path: string
  status: (typeof CALL_STATUSES)[number]
  usage: Usage | null
  price: Price | null
  advisors?: AdvisorCharge[]
  cost: Nano | null
  costSource: (typeof COST_SOURCES)[number] | null
  latencyMs: number
  /** The name of each repair made to the request or the reply. */
  repairs: string[]
}

/** The judge and the simulated user belong to the suite, so their calls are no part of a model's own cost. */
export function isOverhead({ role }: Pick<Call, 'role'>): boolean {
  return role === 'judge' || role === 'user'
}
