import { z } from 'zod'
import type { Store } from '../../store/store.ts'
import { suiteIdSchema } from '../stored.ts'
import type { Added } from '../uploads.ts'

export const questionSuiteSchema = z.strictObject({ id: suiteIdSchema, questions: z.array(z.unknown()) })

export async function addQuestionSuite(_store: Store, _body: z.infer<typeof questionSuiteSchema>): Promise<Added> {
  throw new Error('Not built yet.')
}
