import type { Redactor } from '../../../reports/redaction.ts'
import { printableJson } from '../../core/control-characters.ts'
import { csvLine } from '../../core/csv.ts'
import type { Provenance } from '../../evaluations/compare/side.ts'
import { type EpisodeFilter, type EpisodeRow, episodePages, withTranscripts } from '../../store/episodes.ts'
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

async function* episodeViews(pages: AsyncIterable<EpisodeRow[]>, redact?: Redactor): AsyncGenerator<EpisodeView> {
  for await (const page of pages) {
    for (const view of page.map(episodeView)) {
      // A model's answer may give a private question's away.
      yield redact
        ? {
            ...view,
            answer: undefined,
            diagnosis: redact.diagnosis(view.diagnosis),
            warnings: view.warnings.map(redact.text),
          }
        : view
    }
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
  const pages = episodePages(store, id, filter)
  const lines = format === 'csv' ? csvLines(episodeViews(pages)) : jsonLines(episodeDetails(store, pages), evaluation)
  return fileResponse(id, format, lines)
}

/** The results without transcripts, redacted, for the holder of a report's link. */
export function exportResults(store: Store, evaluation: Provenance, format: ExportFormat, redact: Redactor): Response {
  const { id } = evaluation
  const results = episodeViews(episodePages(store, id), redact)
  return fileResponse(id, format, format === 'csv' ? csvLines(results) : jsonLines(results, evaluation))
}
