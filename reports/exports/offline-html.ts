import { analyse, type Links } from '../analysis.ts'
import { html } from '../components/html.ts'
import { titleOf } from '../components/labels.ts'
import { DOCUMENT_END, documentStart } from '../pages/document.ts'
import { headOf, reportBody } from '../pages/report.ts'
import { transcriptBody } from '../pages/transcript.ts'
import type { EpisodeSnapshot, ReportedEpisode, Snapshot } from '../snapshot.ts'

/** A browser struggles with a file that holds more. */
const MAX_TRANSCRIPTS = 2000
const MAX_SIBLINGS = 50

const STATUS_ORDER = { failed: 0, error: 1, passed: 2 }

/** The transcripts that a file holds: failures first, since those are what people open. */
function includedEpisodes({ detail, episodes }: Snapshot): ReportedEpisode[] {
  if (detail === 'summary') return []
  const sorted = episodes.toSorted((first, second) => STATUS_ORDER[first.status] - STATUS_ORDER[second.status])
  return sorted.slice(0, MAX_TRANSCRIPTS)
}

/** The report and its transcripts as one file, in pieces, so that no more than a few transcripts are in memory. */
export async function* offlineFile(
  snapshot: Snapshot,
  read: (episodes: ReportedEpisode[]) => AsyncIterable<EpisodeSnapshot>,
): AsyncGenerator<string> {
  const included = includedEpisodes(snapshot)
  const anchors = new Map(included.map(({ id }, index) => [id, `episode-${index + 1}`]))
  const links: Links = { episode: (id) => (anchors.has(id) ? `#${anchors.get(id)}` : undefined) }
  const report = analyse(snapshot, links)
  const [held, all] = [included.length, snapshot.episodes.length]
  const footnote = report.text.page.someTranscripts(held, all)
  yield await documentStart(headOf(report))
  yield reportBody(report, held > 0 && held < all && footnote).markup

  const back = { title: titleOf(snapshot, snapshot.suite.id, report), href: '#tasks' }
  for await (const episode of read(included)) {
    const { id, model, task } = episode.result
    const siblings = report.episodes.get(model)?.get(task)?.slice(0, MAX_SIBLINGS) ?? []
    const body = transcriptBody(episode, { report: back, siblings, links }, report)
    yield html`<main class="sheet attached" id="${anchors.get(id)}">${body}</main>`.markup
  }
  yield DOCUMENT_END
}
