import { translateDiagnosis } from '../../../reports/diagnosis.ts'
import type { Redactor } from '../../../reports/redaction.ts'
import { printableJson } from '../../core/control-characters.ts'
import { csvLine } from '../../core/csv.ts'
import type { Language } from '../../core/language.ts'
import type { Provenance } from '../../evaluations/compare/side.ts'
import { type EpisodeFilter, type EpisodeRow, episodePages, withTranscripts } from '../../store/episodes.ts'
import { findEvaluation } from '../../store/evaluations.ts'
import type { Store } from '../../store/store.ts'
import { fileResponse } from '../reports/responses.ts'
import { type EpisodeView, episodeDetail, episodeView } from './view.ts'

type ExportFormat = 'csv' | 'jsonl'

const PLAIN_COLUMNS = [
  'id',
  'model',
  'task',
  'variant',
  'repetition',
  'status',
  'turns',
  'costUsd',
  'latencyMs',
  'judgeCostUsd',
  'userCostUsd',
] as const

/** A file of results has each diagnosis as its report writes it, under the same field names in every language. */
function asInReport(view: EpisodeView, language: Language, redact: Redactor | undefined): EpisodeView {
  const translated = translateDiagnosis(view.diagnosis, language)
  const shown = redact ? redact.diagnosis(translated) : translated
  const diagnosis = shown && { kind: shown.kind, text: shown.text }
  // A model's answer may give a private question's away.
  return { ...view, diagnosis, ...(redact && { answer: undefined, warnings: view.warnings.map(redact.text) }) }
}

async function* episodeViews(
  store: Store,
  id: string,
  filter: EpisodeFilter,
  redact?: Redactor,
): AsyncGenerator<EpisodeView> {
  const language = (await findEvaluation(store, 'id', id))?.language ?? 'en'
  for await (const page of episodePages(store, id, filter)) {
    for (const row of page) yield asInReport(episodeView(row), language, redact)
  }
}

async function* csvLines(episodes: AsyncIterable<EpisodeView>): AsyncGenerator<string> {
  yield csvLine([...PLAIN_COLUMNS, 'diagnosisKind', 'diagnosisText'])
  for await (const episode of episodes) {
    yield csvLine([...PLAIN_COLUMNS.map((column) => episode[column]), episode.diagnosis?.kind, episode.diagnosis?.text])
  }
}

/** Each line names its evaluation, so that `compare` can tell from a file alone that it was stopped or graded otherwise. */
async function* jsonLines(episodes: AsyncIterable<object>, evaluation: Provenance): AsyncGenerator<string> {
  for await (const episode of episodes) yield `${printableJson({ ...episode, evaluation })}\n`
}

async function* episodeDetails(store: Store, pages: AsyncIterable<EpisodeRow[]>): AsyncGenerator<object> {
  for await (const [row, transcript] of withTranscripts(store, pages))
    yield { ...episodeDetail(row, transcript), suite: row.suite }
}

/** All episodes, for the holder of a key. A line of JSONL is a whole episode, transcript included. */
export function exportEpisodes(
  store: Store,
  evaluation: Provenance,
  format: ExportFormat,
  filter: EpisodeFilter = {},
): Response {
  const { id } = evaluation
  if (format === 'csv') return fileResponse(id, format, csvLines(episodeViews(store, id, filter)))
  return fileResponse(id, format, jsonLines(episodeDetails(store, episodePages(store, id, filter)), evaluation))
}

/** The results without transcripts, redacted, for the holder of a report's link. */
export function exportResults(store: Store, evaluation: Provenance, format: ExportFormat, redact: Redactor): Response {
  const { id } = evaluation
  const results = episodeViews(store, id, {}, redact)
  return fileResponse(id, format, format === 'csv' ? csvLines(results) : jsonLines(results, evaluation))
}
