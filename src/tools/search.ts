// Search of the uploaded documents, and of the web through Tavily or SearXNG.

import { fieldsOf, stringOf, tryParseJson } from '../core/json.ts'
import { redactKey } from '../core/redact.ts'
import type { CallContext } from '../models/model.ts'
import type { Document } from '../store/documents.ts'
import { callService, retryTransient, ServiceError, sendToService, statusErrorOf, type ToolService } from './service.ts'
import type { SearchSpec } from './spec.ts'
import { type ToolOutput, toolError, truncateText } from './tool.ts'

const RESULTS = 5
const RESULT_LENGTH = 2000
const TIMEOUT_SECONDS = 60

/** The longest query that Tavily takes. */
const QUERY_LENGTH = 400

const JSON_IS_OFF = 'Add json to search.formats in its settings.yml.'

type SearchService = ToolService & Pick<SearchSpec, 'kind'>

/** The text comes before the source, since a small model may copy the first line that it is shown as its answer. */
function formatHits(hits: Document[]): string {
  const entries = hits.map(({ id: source, title, text }) => {
    const origin = title && title !== source ? `${title}, ${source}` : source
    return `${truncateText(text.trim(), RESULT_LENGTH)}\n(Source: ${origin})`
  })
  return entries.join('\n\n') || 'Nothing was found. Try other words.'
}

export async function searchDocuments(query: string, { host }: CallContext): Promise<ToolOutput> {
  return { content: formatHits(await host.search(query, RESULTS)) }
}

function sendQuery(service: SearchService, query: string, signal: AbortSignal): Promise<Response> {
  const url = new URL(service.url)
  url.pathname = `${url.pathname.replace(/(\/search)?\/*$/, '')}/search`
  if (service.kind === 'tavily') {
    const headers = { 'content-type': 'application/json' }
    const body = JSON.stringify({ query, max_results: RESULTS, search_depth: 'basic' })
    return sendToService(service, url, { method: 'POST', headers, body, signal })
  }
  url.searchParams.set('q', query)
  url.searchParams.set('format', 'json')
  return sendToService(service, url, { headers: { accept: 'application/json' }, signal })
}

/** Both services answer with `results`, each with a title, a url and an extract in `content`. */
async function readHits(service: ToolService, response: Response): Promise<Document[]> {
  const { results, unresponsive_engines: down } = fieldsOf(tryParseJson(await response.text()))
  if (!Array.isArray(results)) throw new ServiceError(service, 'answered without a list of results. Check its url.')
  // SearXNG reports the failure of its engines as a success with no results.
  if (results.length === 0 && Array.isArray(down) && down.length > 0) {
    const problem = `found nothing, and these engines did not answer it: ${truncateText(down.flat().join(', '), 200)}.`
    throw new ServiceError(service, problem, { transient: true })
  }
  return results.slice(0, RESULTS).map((result) => {
    const { title, url, content } = fieldsOf(result)
    return { id: stringOf(url), title: stringOf(title), text: stringOf(content) }
  })
}

export async function searchWeb(service: SearchService, query: string, outer: AbortSignal): Promise<ToolOutput> {
  async function search(signal: AbortSignal): Promise<ToolOutput> {
    const response = await sendQuery(service, query.slice(0, QUERY_LENGTH).toWellFormed(), signal)
    if (response.ok) return { content: redactKey(formatHits(await readHits(service, response)), service) }
    const hint = service.kind === 'searxng' && response.status === 403 ? JSON_IS_OFF : undefined
    const error = await statusErrorOf(service, response, hint)
    if (response.status !== 400) throw error
    return { ...toolError('The service refused this query. Try another.'), warnings: [error.message] }
  }
  return retryTransient(outer, () => callService(service, TIMEOUT_SECONDS, outer, search))
}
