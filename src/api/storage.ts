import { z } from 'zod'
import { databaseBytes, sizeWarning } from '../store/size.ts'
import { route } from './http/route.ts'

const storageSchema = z
  .object({
    databaseBytes: z.int(),
    limitBytes: z.int().nullable().describe('Null for a local server, which only its disk limits.'),
    warning: z.string().nullable().describe('Set once the database is 70% full.'),
  })
  .meta({ id: 'Storage' })

export type StorageView = z.infer<typeof storageSchema>

export const storageRoute = route({
  method: 'get',
  path: '/v1/storage',
  summary: "The database's size, and its limit",
  scopes: ['read', 'evaluate'],
  response: storageSchema,
  async handle({ store }) {
    const bytes = await databaseBytes(store)
    return { databaseBytes: bytes, limitBytes: store.limitBytes ?? null, warning: sizeWarning(store, bytes) }
  },
})
