// Redacts the text in a report. It never holds an API key itself, but a provider's error may quote a part of one,
// the account that it belongs to, or the request's params.

import type { Diagnosis, Transcript } from '../src/core/episode-result.ts'
import { type Message, textOf } from '../src/core/messages.ts'
import { redactAccounts, redactDistinctiveIds, redactSecrets } from '../src/core/redact.ts'
import type { ReportedDiagnosis, Snapshot } from './snapshot.ts'

const URLS = /\b[a-z][a-z\d+.-]{1,20}:\/\/[^\s"'<>]*[^\s"'<>.,;:)]/gi
const IP_ADDRESSES = /(\b\d{1,3}(\.\d{1,3}){3}|\[[\da-f]*:[\da-f:]+\])(:\d+)?/gi
const HOST_NAMES =
  /\b(localhost|([a-z\d-]{1,63}\.){1,8}(com|net|org|io|ai|dev|app|cloud|local|lan|internal))\b(:\d+)?/gi
const KEYS =
  /\b(Bearer +[\w.~+/=-]{8,}|(sk|pk|gsk|xai|hf|tvly)[-_][\w*.-]{6,}[\w*]|AIza[\w-]{10,}|[\w-]{1,40}\*{3,}[\w-]*)/g

/** Removes addresses, keys and accounts from error messages. At `summary` it also removes the text of diagnoses. */
export interface Redactor {
  text(text: string): string
  /** It never passes on a diagnosis's findings, which hold the same words unredacted. */
  diagnosis(diagnosis: ReportedDiagnosis | null): ReportedDiagnosis | null
  transcript(transcript: Transcript): Transcript
}

/** Diagnoses of these kinds quote a server's refusal of a request or of a tool call, or a program's output. */
const QUOTING_KINDS: Diagnosis['kind'][] = ['error', 'bad_tool_calls', 'test_failed']

function redactTranscript(transcript: Transcript, redact: Redactor['text']): Transcript {
  const refused = new Set(transcript.failedCalls.map(({ id }) => id))
  const answersRefused = ({ tool_call_id: id }: Message): boolean => id !== undefined && refused.has(id)
  const redacted: Transcript = {
    ...transcript,
    messages: transcript.messages.map((message) =>
      answersRefused(message) ? { ...message, content: redact(textOf(message)) } : message,
    ),
    output: transcript.output && redact(transcript.output),
    failedCalls: transcript.failedCalls.map((call) => ({ ...call, problem: redact(call.problem) })),
    decisions: transcript.decisions.map((decision) => ({ ...decision, reason: redact(decision.reason) })),
  }
  const inEveryString = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? redactDistinctiveIds(value) : value
  return JSON.parse(JSON.stringify(redacted, inEveryString))
}

/**
 * `hosts` are known hosts of endpoints, for those that no pattern would recognise, such as `gpu-box`. `params` are
 * the values of their private params.
 */
export function createRedactor(detail: Snapshot['detail'], hosts: string[], params: string[] = []): Redactor {
  const known = hosts.map((host) => new RegExp(`(?<![\\w-])${host.replace(/\W/g, '\\$&')}(?![\\w-])(:\\d+)?`, 'gi'))

  // The order matters: a URL may hold an account's id, and an e-mail address holds a host name.
  function text(message: string): string {
    const withoutAccounts = redactAccounts(redactSecrets(message, { params }).replace(URLS, '[address]'))
    return [IP_ADDRESSES, ...known, HOST_NAMES]
      .reduce((rest, pattern) => rest.replace(pattern, '[address]'), withoutAccounts)
      .replace(KEYS, '[key]')
  }

  return {
    text,
    diagnosis(diagnosis) {
      if (!diagnosis) return null
      const { kind } = diagnosis
      // A diagnosis names the expected answer, and an error may quote the prompt.
      if (detail === 'summary') return { kind, text: '' }
      const redact = QUOTING_KINDS.includes(kind) ? text : redactDistinctiveIds
      return {
        kind,
        text: redact(diagnosis.text),
        ...(diagnosis.isEnglish && { isEnglish: true, gist: diagnosis.gist }),
      }
    },
    transcript: (transcript) => redactTranscript(transcript, text),
  }
}
