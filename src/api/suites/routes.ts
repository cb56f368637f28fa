import { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { toPage } from '../../store/store.ts'
import { listSuiteRows, removeSuite } from '../../store/suites.ts'
import { findBuiltIn, loadSuite, requireSuiteRow } from '../../suites/catalog.ts'
import { checkOptionsSchema, checkReportSchema, checkSuite } from '../../suites/check/check-suite.ts'
import { hostedUrlOf } from '../../suites/hosted/storage.ts'
import { addSuite, builtInSuites, refuseBuiltIn, suiteUploadSchema } from '../../suites/kinds.ts'
import { unstoredSuite } from '../../suites/module/sandboxed-suite.ts'
import { sourceSchema } from '../../suites/module/storage.ts'
import { selectTasks } from '../../suites/select-tasks.ts'
import { readContent } from '../../suites/storage.ts'
import { pageOf, pageQuery, route } from '../http/route.ts'
import { addedSchema, builtInView, rowView, suiteDetailSchema, suiteSchema, taskSchema } from './view.ts'

const READ_SCOPES = ['read', 'evaluate'] as const

const versionQuery = z.strictObject({ version: z.string().max(200).optional().describe('Default: the current one.') })

const create = route({
  method: 'post',
  path: '/v1/suites',
  summary: 'Add a module, a hosted suite or questions, or a new version of one',
  description: 'A suite that fails its check is refused. Evaluations keep the version that they began with.',
  scopes: ['admin'],
  body: suiteUploadSchema,
  maxBodyBytes: LIMITS.uploadBytes,
  status: 201,
  response: addedSchema,
  async handle({ store, body }) {
    const { suite, check } = await addSuite(store, body)
    return { ...rowView(await requireSuiteRow(store, suite.id, suite.version)), check }
  },
})

const list = route({
  method: 'get',
  path: '/v1/suites',
  summary: 'List the suites, each at its current version',
  scopes: READ_SCOPES,
  query: pageQuery,
  response: pageOf(suiteSchema),
  async handle({ store, query: { limit, after = '' } }) {
    const current = (await listSuiteRows(store)).filter((row, index, rows) => row.id !== rows[index - 1]?.id)
    const suites = [...builtInSuites.map(builtInView), ...current.map(rowView)].filter(({ id }) => id > after)
    suites.sort((a, b) => (a.id < b.id ? -1 : 1))
    return toPage(suites, limit, ({ id }) => id)
  },
})

const show = route({
  method: 'get',
  path: '/v1/suites/:id',
  summary: 'Show a suite and its versions',
  scopes: READ_SCOPES,
  query: versionQuery,
  response: suiteDetailSchema,
  async handle({ store, caller, params: { id }, query }) {
    const builtIn = findBuiltIn(id, query.version)
    if (builtIn) return { ...builtInView(builtIn), versions: [{ version: builtIn.version, createdAt: null }] }
    const row = await requireSuiteRow(store, id, query.version)
    const all = (await listSuiteRows(store)).filter((other) => other.id === id).map(rowView)
    const url = row.kind === 'hosted' && caller.scopes.includes('admin') ? hostedUrlOf(row) : undefined
    return { ...rowView(row), url, versions: all.map(({ version, createdAt }) => ({ version, createdAt })) }
  },
})

const tasks = route({
  method: 'get',
  path: '/v1/suites/:id/tasks',
  summary: "List a suite's tasks, in its own order",
  scopes: READ_SCOPES,
  query: z.strictObject({
    ...pageQuery.shape,
    ...versionQuery.shape,
    after: z.string().regex(/^\d*$/, "use the last page's `next`").optional(),
    split: z.string().optional().describe('Default: all tasks.'),
  }),
  response: pageOf(taskSchema),
  async handle({ store, caller, params, query: { limit, after, version, split } }) {
    const suite = await loadSuite(store, params.id, version)
    const all = split === undefined ? suite.tasks : selectTasks(suite, { split })
    const from = Number(after ?? 0)
    const data = all.slice(from, from + limit).map(({ id, prompt, name, summary, needs, answer }) => {
      return { id, prompt, name, summary, needs, answer: caller.scopes.includes('admin') ? answer : undefined }
    })
    return { data, next: from + limit < all.length ? String(from + limit) : null }
  },
})

const source = route({
  method: 'get',
  path: '/v1/suites/:id/source',
  summary: "A module's source, as it was uploaded",
  scopes: ['admin'],
  query: versionQuery,
  produces: ['text/plain'],
  async handle({ store, params: { id }, query }) {
    const row = await requireSuiteRow(store, id, query.version)
    if (row.kind !== 'module') {
      throw new ApiError(422, 'no_source', `${quote(id)} is of the kind ${row.kind}. Only a module has a source.`, 'id')
    }
    return new Response(await readContent(store, row), { headers: { 'content-type': 'text/plain; charset=utf-8' } })
  },
})

const remove = route({
  method: 'delete',
  path: '/v1/suites/:id',
  summary: 'Remove a suite. Its evaluations keep their versions, and can still be extended',
  scopes: ['admin'],
  async handle({ store, params: { id } }) {
    refuseBuiltIn(id)
    await requireSuiteRow(store, id)
    await removeSuite(store, id)
  },
})

const checkStored = route({
  method: 'post',
  path: '/v1/suites/:id/check',
  summary: 'Check that its tasks can be passed, and only by doing them. No model is called',
  scopes: ['admin', 'evaluate'],
  body: checkOptionsSchema,
  response: checkReportSchema,
  handle: async ({ store, params, body }) => checkSuite(await loadSuite(store, params.id), body),
})

const checkSource = route({
  method: 'post',
  path: '/v1/suites/check',
  summary: 'Check a module without storing it',
  scopes: ['admin'],
  body: z.strictObject({ source: sourceSchema, ...checkOptionsSchema.shape }),
  maxBodyBytes: LIMITS.uploadBytes,
  response: checkReportSchema,
  handle: async ({ body }) => checkSuite(await unstoredSuite(body.source), body),
})

export const suiteRoutes = [create, list, show, tasks, source, remove, checkStored, checkSource]
