import type { Store } from '../../store/store.ts'
import type { SuiteRow } from '../../store/suites.ts'
import type { Suite } from '../suite.ts'

export async function loadQuestionSuite(_store: Store, _row: SuiteRow): Promise<Suite> {
  throw new Error('Not built yet.')
}
