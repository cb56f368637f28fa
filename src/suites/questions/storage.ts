import { z } from 'zod'
import type { Store } from '../../store/store.ts'
import { getSuiteRow, type SuiteRow } from '../../store/suites.ts'
import { type AddedSuite, loadCached, type SuiteSummary, storeSuite, suiteIdSchema, versionOf } from '../storage.ts'
import type { Suite } from '../suite.ts'
import { isNamedHle } from './hle.ts'
import { questionSuite } from './question-suite.ts'
import { questionSetOf, questionSuiteFields } from './schema.ts'

export const questionsUploadSchema = z.strictObject({ id: suiteIdSchema, ...questionSuiteFields })
type QuestionsUpload = z.infer<typeof questionsUploadSchema>

/** A new version of a private suite stays private, so that forgetting the flag publishes nothing. */
async function isPrivateByDefault(store: Store, id: string): Promise<boolean> {
  const current = await getSuiteRow(store, id)
  return isNamedHle(id) || (current !== undefined && (current.summary as SuiteSummary).private)
}

/** It needs no check: each question's answer passes, and saying nothing fails. */
export async function addQuestionSuite(store: Store, upload: QuestionsUpload): Promise<AddedSuite> {
  const set = questionSetOf({ ...upload, private: upload.private ?? (await isPrivateByDefault(store, upload.id)) })
  const content = JSON.stringify(set)
  const suite = questionSuite(upload.id, await versionOf(content), set)
  return storeSuite(store, suite, { content })
}

export function loadQuestionSuite(store: Store, row: SuiteRow): Promise<Suite> {
  return loadCached(store, row, async (content) => questionSuite(row.id, row.version, JSON.parse(content)))
}
