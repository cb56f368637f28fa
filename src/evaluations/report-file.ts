import type { EpisodeSnapshot, ReportedEpisode } from '../../reports/snapshot.ts'
import type { Services } from '../routing/services.ts'
import { withTranscripts } from '../store/episodes.ts'
import { type EvaluationRow, getPlan } from '../store/evaluations.ts'
import { type Detail, redactorForPlan, takeSnapshot } from './snapshot.ts'

/** A report as one file: Markdown, or HTML with its transcripts. The HTML can be large, so it comes in pieces. */
export async function reportFile(
  services: Services,
  row: EvaluationRow,
  detail: Detail,
  extension: 'html' | 'md',
): Promise<string | AsyncGenerator<string>> {
  const snapshot = await takeSnapshot(services, row, detail)
  if (extension === 'md') return (await import('../../reports/exports/markdown.ts')).renderMarkdown(snapshot)

  const redact = redactorForPlan(detail, await getPlan(services.store, row.id))
  async function* readTranscripts(episodes: ReportedEpisode[]): AsyncGenerator<EpisodeSnapshot> {
    for await (const [result, transcript] of withTranscripts(services.store, [episodes])) {
      yield { result, transcript: redact.transcript(transcript) }
    }
  }
  return (await import('../../reports/exports/offline-html.ts')).offlineFile(snapshot, readTranscripts)
}
