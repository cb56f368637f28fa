// What all stored suites have in common, whatever their kind.
import { z } from 'zod'
import { ApiError, quote } from '../core/errors.ts'
import { sha256 } from '../core/ids.ts'
import type { Store } from '../store/store.ts'
import { type SuiteRow, saveSuite } from '../store/suites.ts'
import type { Suite } from './suite.ts'
import { viaggiSuites } from './viaggi/index.ts'

export const suiteIdSchema = z
  .string()
  .max(100)
  .regex(/^[A-Za-z\d][\w.-]*$/, 'use letters, digits, ".", "_" and "-", and start with a letter or a digit')

/** What a list shows of a suite. It is stored in the suite's row, so a new field must be optional. */
export const summarySchema = z.object({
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
export type SuiteSummary = z.infer<typeof summarySchema>

export function summaryOf(suite: Suite): SuiteSummary {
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

/** The key of one of a version's blobs. */
export function suiteBlob({ id, version }: Pick<Suite, 'id' | 'version'>, name: string): string {
  return `suites/${id}/${version}/${name}`
}

export function refuseBuiltIn(id: string): void {
  if (!viaggiSuites.some((suite) => suite.id === id)) return
  const message = `${quote(id)} is built in, and can be neither replaced nor removed. Use another id.`
  throw new ApiError(409, 'built_in_suite', message, 'id')
}

/** Makes this version the current one. Write its blobs first, so that no row is ever without them. */
export async function storeSuite(
  store: Store,
  suite: Suite,
  { settings = {}, sealedKey = null }: Partial<Pick<SuiteRow, 'settings' | 'sealedKey'>> = {},
): Promise<void> {
  const { id, version, kind } = suite
  refuseBuiltIn(id)
  if (kind === 'built-in') throw new Error('A built-in suite is not stored.')
  await saveSuite(store, { id, version, kind, summary: summaryOf(suite), settings, sealedKey })
}
