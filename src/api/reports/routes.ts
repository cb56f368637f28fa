import { z } from 'zod'
import { renderMissingReport } from '../../../reports/pages/missing.ts'
import { renderMissingTranscript } from '../../../reports/pages/transcript.ts'
import { wordingOf } from '../../../reports/text/index.ts'
import { renderTrialPage } from '../../../reports/trial/page.ts'
import { ApiError } from '../../core/errors.ts'
import { detailOf, isPublic, requireEvaluation } from '../../evaluations/access.ts'
import { provenanceOf } from '../../evaluations/compare/side.ts'
import { reportFile, storedPage, transcriptPage } from '../../evaluations/report.ts'
import type { EvaluationServices } from '../../evaluations/services.ts'
import { redactorForPlan } from '../../evaluations/snapshot.ts'
import { trialSnapshot } from '../../routing/trial/snapshot.ts'
import { type EvaluationRow, findEvaluation, getPlan } from '../../store/evaluations.ts'
import { findTrial } from '../../store/trials.ts'
import { exportResults } from '../episodes/exports.ts'
import { route } from '../http/route.ts'
import { sharedLeaderboard, sharedLeaderboardSchema } from './leaderboard.ts'
import { fileResponse, jsonResponse, openToOtherSites, pageResponse } from './responses.ts'

// Not strict, because mail and chat programs add parameters of their own to a link.
const linkQuery = z.object({
  episode: z.string().max(200).optional().describe("Shows this episode's transcript instead."),
  format: z
    .enum(['csv', 'jsonl', 'json'])
    .optional()
    .describe("Gives every episode's result instead, or with `json` an evaluation's leaderboard."),
})

async function serveLink(
  services: EvaluationServices,
  row: EvaluationRow,
  { episode, format }: z.infer<typeof linkQuery>,
  knownEtags: string | undefined,
): Promise<Response> {
  const { store } = services
  const detail = detailOf(row)
  if (format === 'json') return jsonResponse(await sharedLeaderboard(services, row))
  if (format) {
    const plan = await getPlan(store, row.id)
    return exportResults(store, provenanceOf(row, plan), format, redactorForPlan(detail, plan))
  }
  if (episode !== undefined) {
    const page = detail === 'full' ? await transcriptPage(store, row, episode) : undefined
    return page ? pageResponse(page) : pageResponse(await renderMissingTranscript(wordingOf(row.language)), 404)
  }
  const { etag, text } = await storedPage(services, row, detail)
  // A proxy that compresses a page turns its ETag into a weak one, by adding a prefix.
  const response = await (knownEtags?.includes(etag)
    ? pageResponse(null, 304, etag)
    : pageResponse(await text(), 200, etag))
  // Only the report itself is for search engines. Transcripts and downloads hold a benchmark's answers.
  if (isPublic(row)) response.headers.delete('x-robots-tag')
  return response
}

/** A trial's report holds sums alone, so it has no downloads and no transcripts. */
function refuseTrialOptions({ episode, format }: z.infer<typeof linkQuery>): void {
  if (format)
    throw new ApiError(400, 'no_such_format', "A trial's report is only a page. Leave out `format`.", 'format')
  if (episode === undefined) return
  throw new ApiError(404, 'episode_not_found', "A trial's report has no transcripts. Leave out `episode`.", 'episode')
}

const reportPage = route({
  method: 'get',
  path: '/r/:token',
  summary: "An evaluation's or a trial's report. The token is unguessable, and opens this report alone",
  scopes: 'public',
  query: linkQuery,
  headers: { 'If-None-Match': 'The `ETag` of a copy. If the report has not changed since, the answer is 304.' },
  response: sharedLeaderboardSchema,
  produces: ['text/html', 'text/csv', 'application/x-ndjson'],
  async handle({ c, services, store, params, query }) {
    const row = await findEvaluation(store, 'token', params.token)
    const trial = row ? undefined : await findTrial(store, 'token', params.token)
    if (trial) {
      refuseTrialOptions(query)
      return pageResponse(await renderTrialPage(await trialSnapshot(services, trial)))
    }
    if (!row || row.share === 'none') return pageResponse(await renderMissingReport(), 404)
    const response = await serveLink(services, row, query, c.req.header('if-none-match'))
    return isPublic(row) ? openToOtherSites(response) : response
  },
})

/** A page's links are relative, so it cannot be served at both addresses. This one is too, to work behind any proxy. */
const trailingSlash = route({
  method: 'get',
  path: '/r/:token/',
  summary: 'Redirects to the same link without its trailing slash',
  scopes: 'public',
  status: 308,
  handle: async ({ c, params }) =>
    c.redirect(`../${encodeURIComponent(params.token)}${new URL(c.req.url).search}`, 308),
})

const exportReport = route({
  method: 'get',
  path: '/v1/evaluations/:id/report',
  summary: 'Export a report as one offline HTML file with its transcripts, or as Markdown with SVG charts',
  description: 'The header `x-rostrum-detail` says which detail the file has.',
  scopes: ['read', 'evaluate'],
  query: z.strictObject({
    format: z.enum(['html', 'markdown']).default('html'),
    detail: z
      .enum(['full', 'summary'])
      .optional()
      .describe('Default: `summary` if the suite is private or its latest link was a `summary`, or else `full`.'),
  }),
  produces: ['text/html', 'text/markdown'],
  async handle({ services, store, params: { id }, query }) {
    const row = await requireEvaluation(store, id)
    const detail = query.detail ?? detailOf(row)
    const extension = query.format === 'markdown' ? 'md' : 'html'
    const response = fileResponse(id, extension, await reportFile(services, row, detail, extension))
    response.headers.set('x-rostrum-detail', detail)
    return response
  },
})

export const reportRoutes = [reportPage, trailingSlash, exportReport]
