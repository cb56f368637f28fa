import { z } from 'zod'
import { putBlob } from '../../store/blobs.ts'
import type { Store } from '../../store/store.ts'
import { refuseBuiltIn, storeSuite, suiteBlob, suiteIdSchema } from '../stored.ts'
import { type Added, versionOf } from '../uploads.ts'
import { questionSetOf, questionSuiteFields } from './schema.ts'
import { questionSuite } from './suite.ts'

export const questionSuiteSchema = z.strictObject({ id: suiteIdSchema, ...questionSuiteFields })

/** It needs no check: each question's answer passes, and saying nothing fails. */
export async function addQuestionSuite(store: Store, body: z.infer<typeof questionSuiteSchema>): Promise<Added> {
  refuseBuiltIn(body.id)
  const set = questionSetOf(body)
  const content = JSON.stringify(set)
  const suite = questionSuite(body.id, await versionOf(content), set)
  await putBlob(store, suiteBlob(suite, 'content'), content)
  await storeSuite(store, suite)
  return { suite, check: null }
}
