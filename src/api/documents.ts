import { z } from 'zod'
import { ApiError, checkDistinct, quote } from '../core/errors.ts'
import { documentsOf } from '../durable/env.ts'
import { toPage } from '../store/store.ts'
import { normalizeDocument } from '../tools/document-collection.ts'
import type { DocumentSummary } from '../tools/document-index.ts'
import { pageOf, pageQuery, route } from './http/route.ts'

/** At two bytes a character, this much still fits one message to a Durable Object. */
const MAX_BYTES = 12 * 1024 * 1024

const documentSchema = z.strictObject({
  id: z
    .string()
    .max(500)
    .regex(/[^.\s]/, 'a URL cannot name an id of dots or spaces alone')
    .optional()
    .describe('A document of this id is replaced. Default: a hash of the title and the text.'),
  title: z.string().max(1000).optional(),
  text: z.string().regex(/\S/, 'it is blank'),
})

const summarySchema = z
  .object({ id: z.string(), title: z.string(), characters: z.int(), createdAt: z.iso.datetime() })
  .meta({ id: 'Document' })

export type DocumentView = z.infer<typeof summarySchema>

function viewOf({ id, title, characters, createdAt }: DocumentSummary): DocumentView {
  return { id, title, characters, createdAt: new Date(createdAt).toISOString() }
}

function notFound(id: string): ApiError {
  const message = `There is no document ${quote(id)}. GET /v1/documents lists them.`
  return new ApiError(404, 'document_not_found', message, 'id')
}

const add = route({
  method: 'post',
  path: '/v1/documents',
  summary: 'Add a document for local_search, or up to 1,000 at once',
  scopes: ['admin'],
  body: z.union([documentSchema, z.strictObject({ documents: z.array(documentSchema).min(1).max(1000) })]),
  maxBodyBytes: MAX_BYTES,
  status: 201,
  response: z.union([summarySchema, z.object({ data: z.array(summarySchema) })]),
  async handle({ env, body }) {
    const given = 'documents' in body ? body.documents : [body]
    const ids = given.flatMap(({ id }) => id ?? [])
    checkDistinct(ids, 'documents')
    const data = (await documentsOf(env).add(await Promise.all(given.map(normalizeDocument)))).map(viewOf)
    const [only] = data
    return 'documents' in body || !only ? { data } : only
  },
})

const list = route({
  method: 'get',
  path: '/v1/documents',
  summary: 'List the documents',
  scopes: ['read'],
  query: pageQuery,
  response: pageOf(summarySchema),
  async handle({ env, query: { limit, after = '' } }) {
    return toPage((await documentsOf(env).list(after, limit + 1)).map(viewOf), limit, ({ id }) => id)
  },
})

const search = route({
  method: 'post',
  path: '/v1/documents/search',
  summary: 'The passages that local_search finds for a query, best first',
  scopes: ['read'],
  body: z.strictObject({ query: z.string(), limit: z.int().min(1).max(100).default(5) }),
  response: z.object({ data: z.array(z.object({ id: z.string(), title: z.string(), text: z.string() })) }),
  handle: async ({ env, body }) => ({ data: await documentsOf(env).search(body.query, body.limit) }),
})

const show = route({
  method: 'get',
  path: '/v1/documents/:id',
  summary: 'Show a document with its text',
  scopes: ['read'],
  response: summarySchema.extend({ text: z.string() }),
  async handle({ env, params: { id } }) {
    const document = await documentsOf(env).get(id)
    if (!document) throw notFound(id)
    return { ...viewOf(document), text: document.text }
  },
})

const remove = route({
  method: 'delete',
  path: '/v1/documents/:id',
  summary: 'Remove a document',
  scopes: ['admin'],
  async handle({ env, params: { id } }) {
    if (!(await documentsOf(env).remove(id))) throw notFound(id)
  },
})

export const documentRoutes = [add, list, search, show, remove]
