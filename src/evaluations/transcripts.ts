import { titleOf } from '../../reports/components/labels.ts'
import { renderTranscript } from '../../reports/pages/transcript.ts'
import type { Redactor } from '../../reports/redaction.ts'
import type { EpisodeSnapshot, ReportedEpisode } from '../../reports/snapshot.ts'
import { getEpisode, getTranscript, listEpisodes, withTranscripts } from '../store/episodes.ts'
import { type EvaluationRow, getPlan } from '../store/evaluations.ts'
import type { Store } from '../store/store.ts'
import { SERVED_LINKS } from './report-page.ts'
import { redactorFor } from './snapshot.ts'

const MAX_SIBLINGS = 200

/** The page of one of this evaluation's episodes. Undefined for any other, since a token opens one report alone. */
export async function transcriptPage(store: Store, row: EvaluationRow, id: string): Promise<string | undefined> {
  const episode = await getEpisode(store, id)
  if (episode?.evaluation !== row.id) return undefined
  const { model, task, diagnosis } = episode
  const [plan, transcript, siblings] = await Promise.all([
    getPlan(store, row.id),
    getTranscript(store, id),
    listEpisodes(store, row.id, { limit: MAX_SIBLINGS }, { model, task }),
  ])
  const redact = redactorFor('full', plan)
  const report = { title: titleOf({ ...row, suite: { id: row.suite } }), href: `${row.token}#tasks` }
  return renderTranscript(
    { result: { ...episode, diagnosis: redact.diagnosis(diagnosis) }, transcript: redact.transcript(transcript) },
    { report, siblings: siblings.data, links: SERVED_LINKS },
  )
}

/** The transcripts of a snapshot's episodes, for the offline file. */
export async function* readTranscripts(
  store: Store,
  episodes: ReportedEpisode[],
  redact: Redactor,
): AsyncGenerator<EpisodeSnapshot> {
  for await (const [result, transcript] of withTranscripts(store, [episodes])) {
    yield { result, transcript: redact.transcript(transcript) }
  }
}
