// A diagnosis in English, as it is stored and as the API and the terminal give it. Other languages are in reports/text/.

import { unicodeEscape } from '../core/control-characters.ts'
import type { Diagnosis } from '../core/episode-result.ts'
import { DIAGNOSIS_LENGTH, describeFindings, type Finding, type FindingClauses } from '../core/finding.ts'

export const ENGLISH_CLAUSES: FindingClauses = {
  wrong_record: ({ made, expected }) => `${made.verb} ${made.label}; expected ${expected.label}`,
  wrong_fields({ made, fields, more }) {
    const wrong = fields.map(
      ({ path, actual, expected }) => `${path} ${actual ?? 'nothing'} instead of ${expected ?? 'nothing'}`,
    )
    return `${made.verb} ${made.label} with ${wrong.join(', ')}${more > 0 ? `, and ${more} more` : ''}`
  },
  missing_record: ({ expected }) => `never ${expected.verb} ${expected.label}`,
  unwanted_record: ({ made }) => `${made.verb} ${made.label}, which was not asked for`,
  untold_fact: ({ fact }) => `never said ${fact}`,
  wrong_answer({ given, expected, judge }) {
    const verdict = given === null ? `gave no answer; expected ${expected}` : `answered ${given}; expected ${expected}`
    return judge ? `${verdict}; judged by ${judge}` : verdict
  },
  no_tool_call: () => 'called no tool',
  refused_calls: ({ count, tool, problem }) =>
    count === 1
      ? `a tool call was refused (${tool}: ${problem})`
      : `${count} tool calls were refused, last (${tool}: ${problem})`,
  too_many_refusals: () => 'too many tool calls were refused',
  swallowed_call: ({ tokens }) =>
    `wrote ${tokens} tokens that came as an empty reply: its server probably swallowed a broken tool call`,
  turn_limit: ({ turns }) => `was still going at the limit of ${turns} ${turns === 1 ? 'turn' : 'turns'}`,
  cost_limit: () => 'reached the cost limit of an episode',
  cut_off: ({ tokens }) => (tokens ? `its reply was cut off at ${tokens} tokens` : 'its reply was cut off'),
  failed_assertions: ({ assertions }) =>
    `at the end, ${assertions.map(({ call, value }) => `${call} is ${value}`).join(' and ')}`,
  unmet_claims: ({ claims }) => `the judge found unmet: ${claims.join(', ')}`,
  message_for_tool_call: () => 'wrote a message where it had to call a tool, or done',
  ended_as: ({ termination }) => `τ²-bench ended it as ${termination}`,
  program_limit: ({ limit }) => `the program was refused a call at its ${limit.replace('_', ' ')}`,
  program_timeout: () => 'the program ran out of time',
  program_failed: ({ line }) => (line ? `the program exited with 1: ${line}` : 'the program exited with 1'),
  no_verdict: () => 'Its row has no verdict.',
  no_reason: () => 'the suite failed it, and gave no reason',
  suite_reason: ({ text }) => text,
  more: ({ count }) => `and ${count} more`,
}

/** Control characters, lone surrogates, and the characters that change the direction of text. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu

/** A diagnosis quotes the model, and must be one line that is safe to show on a page, in a file or in a terminal. */
function printableLine(text: string): string {
  const escaped = (character: string): string => (/\s/.test(character) ? ' ' : unicodeEscape(character))
  return text.slice(0, DIAGNOSIS_LENGTH).replace(UNPRINTABLE, escaped)
}

/** A diagnosis with its text, which is always written from its findings so that the two cannot differ. */
export function diagnosisOf(kind: Diagnosis['kind'], ...given: Finding[]): Diagnosis {
  const inEveryString = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? printableLine(value) : value
  const findings: Finding[] = JSON.parse(JSON.stringify(given, inEveryString))
  return { kind, text: describeFindings(findings, ENGLISH_CLAUSES), findings }
}
