import { z } from 'zod'
import type { Store } from '../../store/store.ts'
import type { SuiteRow } from '../../store/suites.ts'
import { requirePassingCheck } from '../check/check-suite.ts'
import {
  type AddedSuite,
  checkFlagSchema,
  type InlineSuite,
  loadCached,
  storeSuite,
  suiteIdSchema,
  versionOf,
} from '../storage.ts'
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

type ModuleUpload = z.infer<typeof moduleUploadSchema>

async function suiteOf({ id, source }: ModuleUpload): Promise<Suite> {
  return sandboxedSuite({ id, version: await versionOf(readSource(source).code), source })
}

export async function addModuleSuite(store: Store, upload: ModuleUpload): Promise<AddedSuite> {
  const { source, check = true } = upload
  return storeSuite(store, await suiteOf(upload), { content: source, check })
}

export async function inlineModuleSuite(upload: ModuleUpload): Promise<InlineSuite> {
  const suite = await suiteOf(upload)
  if (upload.check ?? true) await requirePassingCheck(suite)
  return { suite, content: upload.source }
}

export function loadModuleSuite(store: Store, row: SuiteRow): Promise<Suite> {
  return loadCached(store, row, (source) => sandboxedSuite({ id: row.id, version: row.version, source }))
}
