// What leaves the server in a report. Keys never get this far, but a provider's error may quote a part of one.
import type { Diagnosis, Transcript } from './result.ts'
import type { Snapshot } from './snapshot.ts'

const URLS = /\b[a-z][a-z\d+.-]{1,20}:\/\/[^\s"'<>]*[^\s"'<>.,;:)]/gi
const IP_ADDRESSES = /(\b\d{1,3}(\.\d{1,3}){3}|\[[\da-f]*:[\da-f:]+\])(:\d+)?/gi
const HOST_NAMES =
  /\b(localhost|([a-z\d-]{1,63}\.){1,8}(com|net|org|io|ai|dev|app|cloud|local|lan|internal))\b(:\d+)?/gi
const KEYS =
  /\b(Bearer +[\w.~+/=-]{8,}|(sk|pk|gsk|xai|hf|tvly)[-_][\w*.-]{6,}[\w*]|AIza[\w-]{10,}|[\w-]{1,40}\*{3,}[\w-]*)/g

/** Takes what may not be shared out of the plumbing's own words, and at `summary` out of diagnoses too. */
export interface Redactor {
  text(text: string): string
  diagnosis(diagnosis: Diagnosis | null): Diagnosis | null
  transcript(transcript: Transcript): Transcript
}

/** `hosts` are known hosts of endpoints, for those that no pattern would recognise, such as `gpu-box`. */
export function redactorOf(detail: Snapshot['detail'], hosts: Iterable<string>): Redactor {
  const known = [...hosts].map(
    (host) => new RegExp(`(?<![\\w-])${host.replace(/\W/g, '\\$&')}(?![\\w-])(:\\d+)?`, 'gi'),
  )
  const addresses = [URLS, IP_ADDRESSES, ...known, HOST_NAMES]
  const text = (words: string): string =>
    addresses.reduce((rest, pattern) => rest.replace(pattern, '[address]'), words).replace(KEYS, '[key]')
  return {
    text,
    diagnosis(diagnosis) {
      if (!diagnosis) return null
      // A diagnosis names the expected answer, and an error may quote the prompt.
      if (detail === 'summary') return { kind: diagnosis.kind, text: '' }
      return diagnosis.kind === 'error' ? { kind: 'error', text: text(diagnosis.text) } : diagnosis
    },
    transcript(transcript) {
      const decisions = transcript.decisions.map((decision) => ({ ...decision, reason: text(decision.reason) }))
      return { ...transcript, decisions }
    },
  }
}
