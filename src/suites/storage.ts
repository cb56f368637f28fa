// Storage that all kinds of suite share. Each kind's folder has a storage.ts that builds on it.

import { z } from 'zod'
import { createLoadingCache } from '../core/cache.ts'
import { sha256 } from '../core/ids.ts'
import { getBlob, putBlob } from '../store/blobs.ts'
import type { Store } from '../store/store.ts'
import { getSuiteRow, type SuiteRow, saveSuite, saveUnlistedSuite } from '../store/suites.ts'
import { type CheckReport, requirePassingCheck } from './check/check-suite.ts'
import type { Suite, SuiteIdentity } from './suite.ts'

export const suiteIdSchema = z
  .string()
  .max(100)
  .regex(/^[A-Za-z\d][\w.-]*$/, 'use letters, digits, ".", "_" and "-", and start with a letter or a digit')

export const checkFlagSchema = z.boolean().optional().describe('False adds it without the check.')

/** The fields that a list of suites shows. It is stored in the suite's row, so a new field must be optional. */
export const suiteSummarySchema = z.object({
  description: z.string(),
  tasks: z.int().describe('How many there are, over all splits.'),
  splits: z.record(z.string(), z.int()).describe('How many tasks each has.'),
  defaultSplit: z.string().nullable(),
  hasVariants: z.boolean(),
  maxTurns: z.int(),
  needs: z.array(z.enum(['user', 'judge'])).describe('The models that some of its tasks cannot run without.'),
  private: z.boolean(),
  writtenBy: z.string().nullable().describe('The model that wrote it.'),
})
export type SuiteSummary = z.infer<typeof suiteSummarySchema>

export function summarizeSuite(suite: Suite): SuiteSummary {
  return {
    description: suite.description,
    tasks: suite.tasks.length,
    splits: Object.fromEntries(Object.entries(suite.splits ?? {}).map(([name, ids]) => [name, ids.length])),
    defaultSplit: suite.defaultSplit ?? null,
    hasVariants: suite.hasVariants,
    maxTurns: suite.maxTurns,
    needs: [...new Set(suite.tasks.flatMap(({ needs = [] }) => needs))],
    private: suite.private ?? false,
    writtenBy: suite.writtenBy ?? null,
  }
}

export const versionOf = async (content: string): Promise<string> => (await sha256(content)).slice(0, 12)

const contentKey = ({ id, version }: SuiteIdentity): string => `suites/${id}/${version}/content`

export interface AddedSuite {
  suite: Suite
  /** Null if the check was skipped. */
  check: CheckReport | null
}

interface StoredFields extends Partial<Pick<SuiteRow, 'settings' | 'sealedKey'>> {
  /** What `readContent` will return: a module's source, a hosted suite's description, or the questions. */
  content?: string
  /** Whether the suite must pass its check first. */
  check?: boolean
}

/** Makes this version the current one. The content is written first, so that no row is ever without it. */
export async function storeSuite(store: Store, suite: Suite, fields: StoredFields): Promise<AddedSuite> {
  const { id, version, kind } = suite
  const { content, settings = {}, sealedKey = null } = fields
  if (kind === 'built-in') throw new Error('A built-in suite is not stored.')
  const check = fields.check ? await requirePassingCheck(suite) : null
  if (content !== undefined) await putBlob(store, contentKey(suite), content)
  await saveSuite(store, { id, version, kind, summary: summarizeSuite(suite), settings, sealedKey })
  return { suite, check }
}

/** A suite that comes with its evaluation, and what `readContent` will return for it. */
export interface InlineSuite {
  suite: Suite
  content: string
}

/** Keeps a version for the evaluations that use it. The suite that is registered under its id stays the current one. */
export async function storeUnlisted(store: Store, { suite, content }: InlineSuite): Promise<void> {
  const { id, version, kind } = suite
  if (kind === 'built-in' || (await getSuiteRow(store, id, version))) return
  await putBlob(store, contentKey(suite), content)
  await saveUnlistedSuite(store, { id, version, kind, summary: summarizeSuite(suite), settings: {}, sealedKey: null })
}

export async function readContent(store: Store, row: SuiteRow): Promise<string> {
  const content = await getBlob(store, contentKey(row))
  if (content === undefined) throw new Error(`Version ${row.version} of the suite ${row.id} has lost its content.`)
  return content
}

const cache = createLoadingCache<Suite>(6)

/** Builds a suite from its content once for all the episodes that use it, since a large one takes megabytes. */
export function loadCached(store: Store, row: SuiteRow, build: (content: string) => Promise<Suite>): Promise<Suite> {
  // The same version may be added again with another key or source map, which changes only `createdAt`.
  return cache(`${row.id} ${row.version} ${row.createdAt}`, async () => build(await readContent(store, row)))
}
