import { z } from 'zod'
import { apiKeySchema, httpUrlSchema } from '../../models/spec.ts'
import { seal, unseal } from '../../store/secrets.ts'
import type { Store } from '../../store/store.ts'
import type { SuiteRow } from '../../store/suites.ts'
import { type AddedSuite, checkFlagSchema, loadCached, storeSuite, suiteIdSchema, versionOf } from '../storage.ts'
import type { Suite } from '../suite.ts'
import type { HostedServer } from './client.ts'
import { describeHosted, hostedSuite } from './hosted-suite.ts'

export const hostedUploadSchema = z.strictObject({
  id: suiteIdSchema,
  check: checkFlagSchema,
  url: httpUrlSchema,
  apiKey: apiKeySchema.optional(),
})

export const hostedUrlOf = (row: SuiteRow): string => (row.settings as HostedServer).url

export async function addHostedSuite(store: Store, upload: z.infer<typeof hostedUploadSchema>): Promise<AddedSuite> {
  const { id, url, apiKey, check = true } = upload
  const sealedKey = apiKey ? await seal(store, apiKey) : null
  const description = await describeHosted({ url, apiKey })
  const content = JSON.stringify(description)
  const suite = hostedSuite({ id, version: await versionOf(`${url} ${content}`) }, { url, apiKey }, description)
  return storeSuite(store, suite, { content, settings: { url }, sealedKey, check })
}

export function loadHostedSuite(store: Store, row: SuiteRow): Promise<Suite> {
  const { id, version, sealedKey } = row
  return loadCached(store, row, async (content) => {
    const apiKey = sealedKey === null ? undefined : await unseal(store, sealedKey, id)
    return hostedSuite({ id, version }, { url: hostedUrlOf(row), apiKey }, JSON.parse(content))
  })
}
