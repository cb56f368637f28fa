import { z } from 'zod'
import type { Store } from '../../store/store.ts'
import type { SuiteRow } from '../../store/suites.ts'
import { type InlineSuite, loadCached, suiteIdSchema, versionOf } from '../storage.ts'
import type { Suite } from '../suite.ts'
import { programSuite, programTasksSchema } from './program-suite.ts'

export const programUploadSchema = z.strictObject({
  id: suiteIdSchema,
  tasks: programTasksSchema,
  private: z.boolean().optional().describe('Keeps its tasks and transcripts out of shared reports.'),
})
type ProgramUpload = z.infer<typeof programUploadSchema>

function suiteOf(id: string, version: string, { tasks, private: hidden }: Omit<ProgramUpload, 'id'>): Suite {
  return { ...programSuite(id, version, tasks), private: hidden }
}

export async function inlineProgramSuite({ id, ...stored }: ProgramUpload): Promise<InlineSuite> {
  const content = JSON.stringify({ format: 1, ...stored })
  return { suite: suiteOf(id, await versionOf(content), stored), content }
}

export function loadProgramSuite(store: Store, row: SuiteRow): Promise<Suite> {
  return loadCached(store, row, async (content) => suiteOf(row.id, row.version, JSON.parse(content)))
}
