import { z } from 'zod'
import type { Store } from '../../store/store.ts'
import type { SuiteRow } from '../../store/suites.ts'
import { type AddedSuite, checkFlagSchema, loadCached, storeSuite, suiteIdSchema, versionOf } from '../storage.ts'
import type { Suite } from '../suite.ts'
import { sandboxedSuite } from './sandboxed-suite.ts'
import { readSource } from './source-map.ts'

export const sourceSchema = z
  .string()
  .min(1)
  .max(4_000_000, "Trim the module's data, or host the suite.")
  .describe(
    'One ES module of plain JavaScript, without imports. An inline source map gives errors their file and line.',
  )

export const moduleUploadSchema = z.strictObject({ id: suiteIdSchema, check: checkFlagSchema, source: sourceSchema })

export async function addModuleSuite(store: Store, upload: z.infer<typeof moduleUploadSchema>): Promise<AddedSuite> {
  const { id, source, check = true } = upload
  const suite = await sandboxedSuite({ id, version: await versionOf(readSource(source).code), source })
  return storeSuite(store, suite, { content: source, check })
}

export function loadModuleSuite(store: Store, row: SuiteRow): Promise<Suite> {
  return loadCached(store, row, (source) => sandboxedSuite({ id: row.id, version: row.version, source }))
}
