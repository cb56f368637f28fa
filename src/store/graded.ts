import { and, desc, eq, inArray, ne } from 'drizzle-orm'
import type { EpisodeRow } from './episodes.ts'
import { episodes, evaluations } from './schema.ts'
import type { Store } from './store.ts'

const MOST_EPISODES = 5000

export type Graded = Pick<EpisodeRow, 'id' | 'suite' | 'task' | 'status' | 'turns' | 'diagnosis'> & {
  suiteVersion: string | null
}

/** A model's latest episodes that passed or failed, in these evaluations or in any. */
export function latestGraded({ db }: Store, model: string, among?: string[]): Promise<Graded[]> {
  const { id, suite, task, status, turns, diagnosis } = episodes
  const wanted = and(eq(episodes.model, model), ne(status, 'error'), among && inArray(episodes.evaluation, among))
  return db
    .select({ id, suite, task, status, turns, diagnosis, suiteVersion: evaluations.suiteVersion })
    .from(episodes)
    .leftJoin(evaluations, eq(evaluations.id, episodes.evaluation))
    .where(wanted)
    .orderBy(desc(episodes.finishedAt))
    .limit(MOST_EPISODES)
}
