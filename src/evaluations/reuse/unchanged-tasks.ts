// Which tasks are the same in two versions of a suite.

import { fingerprint } from '../../core/hash.ts'
import { canonical } from '../../routing/pins.ts'
import type { Store } from '../../store/store.ts'
import { getSuiteRow } from '../../store/suites.ts'
import type { QuestionSet } from '../../suites/questions/schema.ts'
import { readContent } from '../../suites/storage.ts'
import type { Suite } from '../../suites/suite.ts'

/** By id, a hash of all that a question's prompt and grade depend on. Two large sets would not fit in memory whole. */
async function questionHashes(store: Store, id: string, version: string): Promise<Map<string, number>> {
  const row = await getSuiteRow(store, id, version)
  if (row?.kind !== 'questions') return new Map()
  const { system, questions }: QuestionSet = JSON.parse(await readContent(store, row))
  const systemHash = system === undefined ? null : fingerprint(system)
  const hashOf = (question: object): number => fingerprint(canonical([systemHash, question]) ?? '')
  return new Map(questions.map(({ category, ...question }) => [question.id, hashOf(question)]))
}

/**
 * Those of `tasks` that behave as they did in the earlier version. A question is data, and is compared by itself. Any
 * other task runs the suite's code, so a change anywhere may reach it.
 */
export async function unchangedTasks(
  store: Store,
  suite: Suite,
  version: string,
  tasks: string[],
): Promise<Set<string>> {
  if (version === suite.version) return new Set(tasks)
  if (suite.kind !== 'questions') return new Set()
  const before = await questionHashes(store, suite.id, version)
  const now = await questionHashes(store, suite.id, suite.version)
  return new Set(tasks.filter((task) => now.has(task) && now.get(task) === before.get(task)))
}
