import { z } from 'zod'
import { putBlob } from '../../store/blobs.ts'
import type { Store } from '../../store/store.ts'
import { getSuiteRow } from '../../store/suites.ts'
import { refuseBuiltIn, type SuiteSummary, storeSuite, suiteBlob, suiteIdSchema, versionOf } from '../stored.ts'
import type { Added } from '../uploads.ts'
import { isNamedHle } from './hle.ts'
import { questionSuite } from './question-suite.ts'
import { questionSetOf, questionSuiteFields } from './schema.ts'

export const questionSuiteSchema = z.strictObject({ id: suiteIdSchema, ...questionSuiteFields })

/** A corrected file must not publish a suite because a flag was forgotten. */
async function isPrivateByDefault(store: Store, id: string): Promise<boolean> {
  const current = await getSuiteRow(store, id)
  return isNamedHle(id) || (current !== undefined && (current.summary as SuiteSummary).private)
}

/** It needs no check: each question's answer passes, and saying nothing fails. */
export async function addQuestionSuite(store: Store, body: z.infer<typeof questionSuiteSchema>): Promise<Added> {
  refuseBuiltIn(body.id)
  const set = questionSetOf({ ...body, private: body.private ?? (await isPrivateByDefault(store, body.id)) })
  const content = JSON.stringify(set)
  const suite = questionSuite(body.id, await versionOf(content), set)
  await putBlob(store, suiteBlob(suite, 'content'), content)
  await storeSuite(store, suite)
  return { suite, check: null }
}
