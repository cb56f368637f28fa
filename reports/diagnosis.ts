import type { Diagnosis } from '../src/core/episode-result.ts'
import { describeFindings } from '../src/core/finding.ts'
import type { Language } from '../src/core/language.ts'
import type { ReportedDiagnosis } from './snapshot.ts'
import { wordingOf } from './text/index.ts'

/** A stored diagnosis in a report's language. One without findings keeps its English text. */
export function translateDiagnosis(diagnosis: Diagnosis | null, language: Language): ReportedDiagnosis | null {
  if (!diagnosis) return null
  const { kind, text, findings, code } = diagnosis
  if (language === 'en') return { kind, text }
  const { clauses, gistOfError } = wordingOf(language).text.diagnoses
  if (!findings) return { kind, text, isEnglish: true, gist: code && gistOfError(code) }
  return { kind, text: describeFindings(findings, clauses) }
}
