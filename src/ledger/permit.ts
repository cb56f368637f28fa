// What a local server may run, and what it has under way. Locally all objects share one isolate, and so this state.
// A deployment has no control token, and runs everything.

import { BudgetError } from '../core/errors.ts'

/** What the process that runs the server allows. */
export interface Permit {
  /** The ids of the evaluations and jobs that may run. The rest are paused. */
  work: 'all' | string[]
  /** No paid call may be sent. */
  shuttingDown: boolean
}

export interface Activity {
  /** All paid calls in flight. */
  calls: number
  /** What a shutdown must wait for: work that is being paused, and calls of anything but evaluations and jobs. */
  pending: number
  /** Requests that have not been answered. */
  requests: number
}

/** Nothing runs until the process has said what may, though alarms fire as soon as the runtime starts. */
let permit: Permit = { work: [], shuttingDown: false }

const activity: Activity = { calls: 0, pending: 0, requests: 0 }

/** It extends BudgetError, so that routers do not fall back and a trainer's episode is not graded as failed. */
export class ShuttingDownError extends BudgetError {
  override readonly status = 503
  override readonly code = 'shutting_down'

  constructor() {
    super('The server is shutting down, and starts no more calls. Try again when it is back.')
  }
}

/** Returns the permit that it replaces. */
export function setPermit(next: Permit): Permit {
  const previous = permit
  permit = next
  return previous
}

export function allows({ work, shuttingDown }: Permit, id: string): boolean {
  return !shuttingDown && (work === 'all' || work.includes(id))
}

/** Whether an evaluation or a job may run on this local server. */
export function isPermitted(id: string): boolean {
  return allows(permit, id)
}

export function isShuttingDown(): boolean {
  return permit.shuttingDown
}

export function currentActivity(): Activity {
  return { ...activity }
}

/** Counts one more of this kind, until the returned function is called. */
export function startCounting(kind: keyof Activity): () => void {
  activity[kind] += 1
  return () => {
    activity[kind] -= 1
  }
}

/** Counts `task` until it settles. */
export function counting<Result>(kind: keyof Activity, task: Promise<Result>): Promise<Result> {
  return task.finally(startCounting(kind))
}
