import { ApiError } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import type { EpisodeName } from '../../routing/live-access.ts'

export const EPISODE = 'x-rostrum-episode'

/** Headers that clients already send to tell their sessions apart. The first that a request has counts. */
const SESSION_HEADERS = [
  'x-session-id',
  'session-id',
  'x-claude-code-session-id',
  'x-litellm-session-id',
  'helicone-session-id',
]

function problemOf(name: string): ApiError | undefined {
  if (name.length > LIMITS.episodeName) {
    return new ApiError(
      422,
      'too_long',
      `The header ${EPISODE} has more than ${LIMITS.episodeName} characters. Shorten it.`,
    )
  }
  // Bytes that are not UTF-8 all arrive as this character, so different names would become one.
  if (!name.includes('\ufffd')) return undefined
  return new ApiError(
    400,
    'invalid_value',
    `The header ${EPISODE} is not UTF-8. Most clients send only ASCII intact, so use that.`,
  )
}

export function episodeNameOf(headers: Headers): EpisodeName | undefined {
  const own = headers.get(EPISODE)
  const name = own || SESSION_HEADERS.map((header) => headers.get(header)).find(Boolean)
  if (!name) return undefined
  const problem = problemOf(name)
  // A header that is not Rostrum's must not fail a request.
  if (problem && own) throw problem
  return problem ? undefined : { name, isDeclared: Boolean(own) }
}
