import type { Store } from '../../store/store.ts'
import type { SuiteRow } from '../../store/suites.ts'
import { contentOf, once } from '../loaders.ts'
import type { Suite } from '../suite.ts'
import { questionSuite } from './question-suite.ts'

export function loadQuestionSuite(store: Store, row: SuiteRow): Promise<Suite> {
  return once(row, async () => questionSuite(row.id, row.version, JSON.parse(await contentOf(store, row))))
}
