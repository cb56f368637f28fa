import { ApiError, messageOf, quote } from '../core/errors.ts'

/** Who sent a step. */
export interface Asker {
  key: string | undefined
  isAdmin: boolean
}

/** An episode's calls are charged to the key that opened it, so no other may cause them. */
export function requireOwner(id: string, owner: string | undefined, { key, isAdmin }: Asker): void {
  if (isAdmin || key === owner) return
  throw new ApiError(403, 'not_your_episode', `Another key opened the episode ${id}. Use that key, or an admin's.`)
}

export function unknownError(id: string): ApiError {
  const message = `No episode ${quote(id)} is open. Check the id; if it was idle for its idleSeconds, open a new one.`
  return new ApiError(404, 'episode_not_found', message, 'id')
}

export function endedError(id: string): ApiError {
  const message = `The episode ${id} has ended. GET /v1/episodes/${id} has its result, and POST /v1/episodes opens another.`
  return new ApiError(409, 'episode_ended', message, 'id')
}

export function unfinishedError(id: string): ApiError {
  const message = `The last step of ${id} was cut short. Send the same step again to finish it, or open a new episode.`
  return new ApiError(409, 'step_unfinished', message, 'message')
}

export function unreplayedError(id: string, cause = ''): ApiError {
  const message = `The episode ${id} could not be restored from its steps. Try again, or open a new one. ${cause}`
  return new ApiError(503, 'episode_not_restored', message.trim())
}

/** An outcome as JSON: an ApiError does not survive a call between objects, nor do its types fit a message's shape. */
export async function pack(work: () => Promise<unknown>): Promise<string> {
  try {
    return JSON.stringify({ value: await work() })
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    const { status, code, param, headers } = error
    return JSON.stringify({ refusal: { status, code, message: messageOf(error), param, headers } })
  }
}

export function unpack<Value>(text: string): Value {
  const { value, refusal }: { value: Value; refusal?: ApiError } = JSON.parse(text)
  if (refusal) throw new ApiError(refusal.status, refusal.code, refusal.message, refusal.param, refusal.headers)
  return value
}
