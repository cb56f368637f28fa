// A live episode is the calls that an application makes for one job, in production. These types travel from the proxy,
// through the key's account, to D1.

import { LRUCache } from 'lru-cache'
import { BudgetError } from './errors.ts'
import { sha256 } from './ids.ts'
import type { Nano } from './money.ts'

export const ARMS = ['control', 'candidate'] as const
export type Arm = (typeof ARMS)[number]

/** A trial's choice of arm for an episode. `share` is the chance that it had of getting the candidate. */
export interface Assignment {
  /** The id that the application names, and the trial that is under way behind it, with its start. */
  by: string
  trial: string
  since: number
  arm: Arm
  share: number
  /** The start of the stretch of time that the trial's totals count it in. */
  period: number
  /** For an unnamed episode: the hash of its conversation's opening, and whether the conversation starts with it. */
  opening?: { hash: string; isStart: boolean } | undefined
}

/** What a reservation says of its call's episode. */
export interface LiveTag {
  /** An unnamed episode is one request, and has its id. */
  episode: string
  name?: string | undefined
  /** The most that all the calls of a named episode may cost. */
  limit?: Nano | undefined
}

/** `draw` is the episode that drew the arm. It is another one only for later requests of an unnamed conversation. */
export interface AssignmentNote extends Pick<Assignment, 'trial' | 'arm' | 'share' | 'period'> {
  draw: string
  /** False for an unnamed request that goes on with a conversation. */
  isStart: boolean
}

/** What D1 must learn of episodes, beside their calls. Saving a note again changes nothing. */
export type EpisodeNote =
  | { kind: 'started'; episode: string; key: string; name?: string | undefined; model: string; at: number }
  | ({ kind: 'assigned'; episode: string } & AssignmentNote)
  | { kind: 'fellBack'; episode: string; trial: string }

export const DEFAULT_RECORD_DAYS = 30

const NAMED_PREFIX = 'live_'

/** A digest costs a thirtieth of a proxied request's time, and an episode has many requests. */
const recentIds = new LRUCache<string, string>({ max: 2000 })

export async function namedEpisodeId(key: string, name: string): Promise<string> {
  const text = `${key} ${name}`
  const id = recentIds.get(text) ?? NAMED_PREFIX + (await sha256(text)).slice(0, 24)
  recentIds.set(text, id)
  return id
}

export const isNamedEpisode = (id: string): boolean => id.startsWith(NAMED_PREFIX)

export const isLiveEpisode = (id: string): boolean => isNamedEpisode(id) || id.startsWith('req_')

/** With a share of 0 or 1 nothing is left to chance, so such episodes say nothing of how the arms compare. */
export const isRandomized = ({ share }: { share: number }): boolean => share > 0 && share < 1

/** The arm that an episode has, in this trial or an earlier one. Null if it began before the trial, and has none. */
export type HeldArm = Pick<Assignment, 'trial' | 'arm'> | null

/** The episode cannot have the arm that was proposed, and nothing was sent. As a BudgetError, nothing falls back from it. */
export class OtherArmError extends BudgetError {
  constructor(
    readonly trial: string,
    readonly held: HeldArm,
  ) {
    super('This episode is in another arm of its trial.')
  }
}
