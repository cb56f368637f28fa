import { z } from 'zod'
import { renderHome, renderMissing } from '../../../reports/pages/home.ts'
import { renderTrialPage } from '../../../reports/trial/page.ts'
import { detailOf, requireEvaluation } from '../../evaluations/access.ts'
import { provenanceOf } from '../../evaluations/compare/side.ts'
import { reportFile, storedPage, transcriptPage } from '../../evaluations/report.ts'
import { redactorForPlan } from '../../evaluations/snapshot.ts'
import { trialSnapshot } from '../../routing/trial/snapshot.ts'
import { findEvaluation, getPlan } from '../../store/evaluations.ts'
import { findTrial } from '../../store/trials.ts'
import { exportResults } from '../episodes/exports.ts'
import { originOf, route } from '../http/route.ts'
import { fileResponse, pageResponse } from './responses.ts'

const home = route({
  method: 'get',
  path: '/',
  summary: 'A short page on how to start',
  scopes: 'public',
  produces: ['text/html'],
  handle: async ({ c }) => pageResponse(await renderHome(originOf(c))),
})

const reportPage = route({
  method: 'get',
  path: '/r/:token',
  summary: "An evaluation's or a trial's report. The token is unguessable, and opens this report alone",
  scopes: 'public',
  // Not strict, because mail and chat programs add parameters of their own to a link.
  query: z.object({
    episode: z.string().max(200).optional().describe("Shows this episode's transcript instead."),
    format: z.enum(['csv', 'jsonl']).optional().describe("Downloads every episode's result instead."),
  }),
  headers: { 'If-None-Match': 'The `ETag` of a copy. If the report has not changed since, the answer is 304.' },
  produces: ['text/html', 'text/csv', 'application/x-ndjson'],
  async handle({ c, services, store, params, query }) {
    const row = await findEvaluation(store, 'token', params.token)
    const trial = row ? undefined : await findTrial(store, 'token', params.token)
    if (trial) return pageResponse(await renderTrialPage(await trialSnapshot(services, trial)))
    if (!row || row.share === 'none') return pageResponse(await renderMissing('report'), 404)
    const detail = detailOf(row)
    if (query.format) {
      const plan = await getPlan(store, row.id)
      return exportResults(store, provenanceOf(row, plan), query.format, redactorForPlan(detail, plan))
    }
    if (query.episode !== undefined) {
      const page = detail === 'full' ? await transcriptPage(store, row, query.episode) : undefined
      return page ? pageResponse(page) : pageResponse(await renderMissing('transcript'), 404)
    }
    const { etag, text } = await storedPage(services, row, detail)
    // A proxy that compresses a page turns its ETag into a weak one, by adding a prefix.
    const unchanged = c.req.header('if-none-match')?.includes(etag)
    return unchanged ? pageResponse(null, 304, etag) : pageResponse(await text(), 200, etag)
  },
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

export const reportRoutes = [home, reportPage, exportReport]
