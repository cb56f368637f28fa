import type { Store } from '../../store/store.ts'
import type { SuiteRow } from '../../store/suites.ts'
import { contentOf } from '../loaders.ts'
import type { Suite } from '../suite.ts'
import { questionSuite } from './suite.ts'

export async function loadQuestionSuite(store: Store, row: SuiteRow): Promise<Suite> {
  return questionSuite(row.id, row.version, JSON.parse(await contentOf(store, row)))
}
