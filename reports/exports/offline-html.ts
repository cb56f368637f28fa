import { analyse, type Links } from '../analysis.ts'
import { integer } from '../components/format.ts'
import { html } from '../components/html.ts'
import { titleOf } from '../components/labels.ts'
import { CLOSING, opening } from '../pages/document.ts'
import { article, headOf } from '../pages/report.ts'
import { transcriptOf } from '../pages/transcript.ts'
import type { EpisodeSnapshot, ReportedEpisode, Snapshot } from '../snapshot.ts'

/** A browser struggles with a file that holds more. */
const MAX_TRANSCRIPTS = 2000
const MAX_SIBLINGS = 50

const ORDER = { failed: 0, error: 1, passed: 2 }

/** The transcripts that a file holds: failures first, since those are what people open. */
function chosen({ detail, episodes }: Snapshot): ReportedEpisode[] {
  if (detail === 'summary') return []
  const sorted = episodes.toSorted((first, second) => ORDER[first.status] - ORDER[second.status])
  return sorted.slice(0, MAX_TRANSCRIPTS)
}

/** The report and its transcripts as one file, in pieces, so that no more than a few transcripts are in memory. */
export async function* offlineFile(
  snapshot: Snapshot,
  read: (episodes: ReportedEpisode[]) => AsyncIterable<EpisodeSnapshot>,
): AsyncGenerator<string> {
  const included = chosen(snapshot)
  const anchors = new Map(included.map(({ id }, index) => [id, `episode-${index + 1}`]))
  const links: Links = { episode: (id) => (anchors.has(id) ? `#${anchors.get(id)}` : undefined) }
  const report = analyse(snapshot, links)
  const partial = included.length > 0 && included.length < snapshot.episodes.length
  const footnote =
    partial &&
    `This file holds ${integer(included.length)} of the ${integer(snapshot.episodes.length)} transcripts, failures first.`
  yield await opening(headOf(report))
  yield article(report, footnote).markup

  const back = { title: titleOf(snapshot), href: '#tasks' }
  for await (const episode of read(included)) {
    const { id, model, task } = episode.result
    const siblings = report.episodes.get(model)?.get(task)?.slice(0, MAX_SIBLINGS) ?? []
    yield html`<main class="sheet attached" id="${anchors.get(id)}">${transcriptOf(episode, { report: back, siblings, links })}</main>`
      .markup
  }
  yield CLOSING
}
