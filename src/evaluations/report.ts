// What a report's link serves: the report, which is stored once rendered, its transcripts, and its downloads.

import { version } from '../../package.json'
import { analyse, type Links } from '../../reports/analysis.ts'
import { securityPolicy } from '../../reports/assets.ts'
import { titleOf } from '../../reports/components/labels.ts'
import { translateDiagnosis } from '../../reports/diagnosis.ts'
import { renderTranscript } from '../../reports/pages/transcript.ts'
import type { EpisodeSnapshot, ReportedEpisode } from '../../reports/snapshot.ts'
import { wordingOf } from '../../reports/text/index.ts'
import { sha256 } from '../core/ids.ts'
import type { Services } from '../routing/services.ts'
import { deleteBlobs, getBlob, putBlob } from '../store/blobs.ts'
import { getEpisode, getTranscript, listEpisodes, withTranscripts } from '../store/episodes.ts'
import { type EvaluationRow, evaluationBlobs, findEvaluation, getPlan, listModelNames } from '../store/evaluations.ts'
import type { Store } from '../store/store.ts'
import { labelsOf } from './labels.ts'
import type { EvaluationServices } from './services.ts'
import { type Detail, redactorForPlan, takeSnapshot } from './snapshot.ts'
import { progressOf } from './standings.ts'

const MAX_SIBLINGS = 200

/** Links are relative and hold no token, so a stored page stays valid under a new token and behind any proxy. */
const SERVED_LINKS = {
  episode: (id) => `?episode=${encodeURIComponent(id)}`,
  download: (format) => `?format=${format}`,
} satisfies Links

/** What a page was rendered from. It is the first line of the stored blob. */
interface PageVersion {
  edition: string
  finished: number
  at: number
}

interface ReportPage {
  etag: string
  /** Reads or renders the page. It need not be called if the client's ETag matches. */
  text(): Promise<string>
}

const etagOf = ({ edition, finished }: Omit<PageVersion, 'at'>): string => `"${edition}-${finished}"`
const keyOf = (id: string): string => `${evaluationBlobs(id)}report`

async function readStored(store: Store, id: string): Promise<(PageVersion & { text: string }) | undefined> {
  const blob = await getBlob(store, keyOf(id))
  if (blob === undefined) return undefined
  const end = blob.indexOf('\n')
  return { ...(JSON.parse(blob.slice(0, end)) as PageVersion), text: blob.slice(end + 1) }
}

async function renderReport(services: Services, row: EvaluationRow, detail: Detail): Promise<string> {
  const { renderPage } = await import('../../reports/pages/report.ts')
  const links = detail === 'full' ? SERVED_LINKS : { ...SERVED_LINKS, episode: () => undefined }
  return renderPage(analyse(await takeSnapshot(services, row, detail), links))
}

/** Changes with all that a page is made from, other than the episodes that finish while it runs. */
async function editionOf(store: Store, row: EvaluationRow, detail: Detail): Promise<string> {
  const labelled = (await listModelNames(store)).filter(({ id, label }) => label !== null || row.models.includes(id))
  // The security policy holds the hashes of the script and style, so a page from another release is rendered again.
  const sources = [row.id, row.revision, detail, version, await securityPolicy(), labelled]
  return (await sha256(JSON.stringify(sources))).slice(0, 24)
}

/**
 * The report, rendered once for each revision. While an evaluation runs, the page is cached for about a second per
 * 1,000 finished episodes, so that readers cannot slow it down.
 */
export async function storedPage(
  services: EvaluationServices,
  row: EvaluationRow,
  detail: Detail,
): Promise<ReportPage> {
  const { store } = services
  const edition = await editionOf(store, row, detail)
  const { finished } = await progressOf(services, row)
  const current = { edition, finished, at: Date.now() }
  const running = row.status === 'running' ? await readStored(store, row.id) : undefined
  if (running?.edition === edition && current.at - running.at < running.finished) {
    return { etag: etagOf(running), text: async () => running.text }
  }
  return {
    etag: etagOf(current),
    async text() {
      const stored = running ?? (await readStored(store, row.id))
      if (stored && etagOf(stored) === etagOf(current)) return stored.text
      const text = await renderReport(services, row, detail)
      await putBlob(store, keyOf(row.id), `${JSON.stringify(current)}\n${text}`)
      // If the evaluation was deleted meanwhile, its page must not be left behind.
      if (!(await findEvaluation(store, 'id', row.id))) await deleteBlobs(store, evaluationBlobs(row.id))
      return text
    },
  }
}

/** The page of one of this evaluation's episodes. Undefined for any other, since a token opens only one report. */
export async function transcriptPage(store: Store, row: EvaluationRow, id: string): Promise<string | undefined> {
  const episode = await getEpisode(store, id)
  if (episode?.evaluation !== row.id) return undefined
  const { model, task, diagnosis } = episode
  const [plan, transcript, siblings] = await Promise.all([
    getPlan(store, row.id),
    getTranscript(store, id),
    listEpisodes(store, row.id, { limit: MAX_SIBLINGS }, { model, task }),
  ])
  const redact = redactorForPlan('full', plan)
  const wording = wordingOf(row.language, await labelsOf(store, row.models, plan))
  const result = { ...episode, diagnosis: redact.diagnosis(translateDiagnosis(diagnosis, row.language)) }
  const report = { title: titleOf(row, row.suite, wording), href: `${row.token}#tasks` }
  return renderTranscript(
    { result, transcript: redact.transcript(transcript) },
    { report, siblings: siblings.data, links: SERVED_LINKS },
    wording,
  )
}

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
