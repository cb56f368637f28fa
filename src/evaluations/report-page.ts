import { version } from '../../package.json'
import { analyse, type Links } from '../../reports/analysis.ts'
import { securityPolicy } from '../../reports/assets.ts'
import { sha256 } from '../core/ids.ts'
import { deleteBlobs, getBlob, putBlob } from '../store/blobs.ts'
import { type EvaluationRow, evaluationBlobs, findEvaluation } from '../store/evaluations.ts'
import type { EvaluationServices } from './services.ts'
import type { Detail } from './snapshot.ts'
import { takeSnapshot } from './snapshot.ts'
import { progressOf } from './standings.ts'

/** Links hold no token and no origin, so one stored page serves a re-issued link and any proxy. */
export const SERVED_LINKS = {
  episode: (id) => `?episode=${encodeURIComponent(id)}`,
  download: (format) => `?format=${format}`,
} satisfies Links

/** What a page was rendered from. It is the first line of the stored blob. */
interface Stamp {
  edition: string
  finished: number
  at: number
}

export interface ReportPage {
  etag: string
  /** Renders or reads the page, which a client that already has it is spared. */
  text(): Promise<string>
}

const etagOf = ({ edition, finished }: Omit<Stamp, 'at'>): string => `"${edition}-${finished}"`
const keyOf = (id: string): string => `${evaluationBlobs(id)}report`

async function readStored(services: EvaluationServices, id: string): Promise<(Stamp & { text: string }) | undefined> {
  const blob = await getBlob(services.store, keyOf(id))
  if (blob === undefined) return undefined
  const end = blob.indexOf('\n')
  return { ...(JSON.parse(blob.slice(0, end)) as Stamp), text: blob.slice(end + 1) }
}

async function renderAndStore(
  services: EvaluationServices,
  row: EvaluationRow,
  detail: Detail,
  stamp: Stamp,
): Promise<string> {
  const { renderPage } = await import('../../reports/pages/report.ts')
  const links = detail === 'full' ? SERVED_LINKS : { ...SERVED_LINKS, episode: () => undefined }
  const text = await renderPage(analyse(await takeSnapshot(services, row, detail), links))
  const { store } = services
  await putBlob(store, keyOf(row.id), `${JSON.stringify(stamp)}\n${text}`)
  // The evaluation may have been deleted meanwhile, and then nothing of it may stay.
  if (!(await findEvaluation(store, 'id', row.id))) await deleteBlobs(store, evaluationBlobs(row.id))
  return text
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
  // A page names its script and style by hash, so one stored by another release must be drawn again.
  const edition = (await sha256([row.id, row.revision, detail, version, await securityPolicy()].join(' '))).slice(0, 24)
  const { finished } = await progressOf(services, row)
  const stamp = { edition, finished, at: Date.now() }
  const running = row.status === 'running' ? await readStored(services, row.id) : undefined
  if (running?.edition === edition && stamp.at - running.at < running.finished) {
    return { etag: etagOf(running), text: async () => running.text }
  }
  return {
    etag: etagOf(stamp),
    async text() {
      const stored = running ?? (await readStored(services, row.id))
      return stored && etagOf(stored) === etagOf(stamp) ? stored.text : renderAndStore(services, row, detail, stamp)
    },
  }
}
