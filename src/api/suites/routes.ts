import { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { apiKeySchema, httpUrlSchema } from '../../models/spec.ts'
import { type Store, toPage } from '../../store/store.ts'
import { getSuiteRow, listSuiteRows, removeSuite, type SuiteRow } from '../../store/suites.ts'
import { builtInSuites, loadSuite } from '../../suites/catalog.ts'
import { contentOf, type HostedSettings } from '../../suites/loaders.ts'
import { addQuestionSuite, questionSuiteSchema } from '../../suites/questions/upload.ts'
import { refuseBuiltIn, suiteIdSchema } from '../../suites/stored.ts'
import { selectTasks } from '../../suites/tasks.ts'
import { type Added, addHostedSuite, addModuleSuite } from '../../suites/uploads.ts'
import { pageOf, pageQuery, route } from '../http/route.ts'
import { checkRoutes, sourceSchema } from './checking.ts'
import { addedSchema, builtInView, rowView, suiteDetailSchema, suiteSchema, taskSchema } from './view.ts'

const READERS = ['read', 'evaluate'] as const

const versionQuery = z.strictObject({ version: z.string().max(200).optional().describe('Default: the current one.') })

const upload = { id: suiteIdSchema, check: z.boolean().optional().describe('False adds it without the check.') }

const uploadSchema = z.union([
  z.strictObject({ ...upload, source: sourceSchema }),
  z.strictObject({ ...upload, url: httpUrlSchema, apiKey: apiKeySchema.optional() }),
  questionSuiteSchema,
])

function add(store: Store, body: z.infer<typeof uploadSchema>): Promise<Added> {
  if ('questions' in body) return addQuestionSuite(store, body)
  if ('source' in body) return addModuleSuite(store, body.id, body.source, body)
  return addHostedSuite(store, body.id, { url: body.url, apiKey: body.apiKey }, body)
}

async function requireRow(store: Store, id: string, version?: string): Promise<SuiteRow> {
  const row = await getSuiteRow(store, id, version)
  if (row) return row
  const what = version === undefined ? `stored suite ${quote(id)}` : `version ${quote(version)} of ${quote(id)}`
  throw new ApiError(404, 'suite_not_found', `There is no ${what}. GET /v1/suites lists the suites.`, 'id')
}

const create = route({
  method: 'post',
  path: '/v1/suites',
  summary: 'Add a module, a hosted suite or questions, or a new version of one',
  description: 'A suite that fails its check is refused. Evaluations keep the version that they began with.',
  scopes: ['admin'],
  body: uploadSchema,
  maxBodyBytes: LIMITS.uploadBytes,
  status: 201,
  response: addedSchema,
  async handle({ store, body }) {
    const { suite, ...findings } = await add(store, body)
    return { ...rowView(await requireRow(store, suite.id, suite.version)), ...findings }
  },
})

const list = route({
  method: 'get',
  path: '/v1/suites',
  summary: 'List the suites, each at its current version',
  scopes: READERS,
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
  scopes: READERS,
  query: versionQuery,
  response: suiteDetailSchema,
  async handle({ store, caller, params: { id }, query }) {
    const builtIn = builtInSuites.find((suite) => suite.id === id && suite.version === (query.version ?? suite.version))
    if (builtIn) return { ...builtInView(builtIn), versions: [{ version: builtIn.version, createdAt: null }] }
    const row = await requireRow(store, id, query.version)
    const all = (await listSuiteRows(store)).filter((other) => other.id === id).map(rowView)
    const url =
      row.kind === 'hosted' && caller.scopes.includes('admin') ? (row.settings as HostedSettings).url : undefined
    return { ...rowView(row), url, versions: all.map(({ version, createdAt }) => ({ version, createdAt })) }
  },
})

const tasks = route({
  method: 'get',
  path: '/v1/suites/:id/tasks',
  summary: "List a suite's tasks, in its own order",
  scopes: READERS,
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
    const row = await requireRow(store, id, query.version)
    if (row.kind !== 'module') {
      throw new ApiError(422, 'no_source', `${quote(id)} is of the kind ${row.kind}. Only a module has a source.`, 'id')
    }
    return new Response(await contentOf(store, row), { headers: { 'content-type': 'text/plain; charset=utf-8' } })
  },
})

const remove = route({
  method: 'delete',
  path: '/v1/suites/:id',
  summary: 'Remove a suite. Its evaluations keep their versions, and can still be extended',
  scopes: ['admin'],
  async handle({ store, params: { id } }) {
    refuseBuiltIn(id)
    await requireRow(store, id)
    await removeSuite(store, id)
  },
})

export const suiteRoutes = [create, list, show, tasks, source, remove, ...checkRoutes]
