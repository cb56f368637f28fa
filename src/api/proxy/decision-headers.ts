// Tells the proxy's client why a router or a cascade chose as it did.

import type { Decision } from '../../core/episode-result.ts'

const REASON = 'x-rostrum-decision'
const ATTEMPTS_LEFT = 'x-rostrum-attempts-left'
export const DECISION_HEADERS = [REASON, ATTEMPTS_LEFT]

const MAX_REASON_LENGTH = 300

/** A header holds only printable ASCII, so the rest is percent-encoded. */
function headerText(text: string): string {
  return text
    .slice(0, MAX_REASON_LENGTH)
    .toWellFormed()
    .replace(/[^\x20-\x7e]+|%/g, encodeURIComponent)
}

export function withDecisions(response: Response, decisions: readonly Decision[]): Response {
  const last = decisions.at(-1)
  if (!last) return response
  response.headers.set(REASON, headerText(`${last.by}: ${last.reason}`))
  const attemptsLeft = decisions.findLast((decision) => decision.attemptsLeft !== undefined)?.attemptsLeft
  if (attemptsLeft !== undefined) response.headers.set(ATTEMPTS_LEFT, String(attemptsLeft))
  return response
}
