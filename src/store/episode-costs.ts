// What earlier episodes of a suite cost, for estimates.

import type { Nano } from '../core/money.ts'
import { prefixRange } from './blobs.ts'
import { episodePrefix } from './episodes.ts'
import type { Store } from './store.ts'

export interface EarlierEvaluation {
  id: string
  suiteVersion: string
}

const MAX_EARLIER = 20

/** The latest evaluations of a suite that have any of these models: first those of this version. */
export async function earlierEvaluations(
  { d1 }: Store,
  suite: { id: string; version: string },
  models: string[],
): Promise<EarlierEvaluation[]> {
  const query = `select id, suiteVersion from evaluations
    where suite = ? and exists (select 1 from json_each(models) where value in (select value from json_each(?)))
    order by suiteVersion = ? desc, id desc limit ${MAX_EARLIER}`
  const statement = d1.prepare(query).bind(suite.id, JSON.stringify(models), suite.version)
  return (await statement.all<EarlierEvaluation>()).results
}

export interface TaskCost {
  model: string
  task: string
  /** The mean of its graded episodes, judge and simulated user included. Null if any of those costs is unknown. */
  cost: Nano | null
}

/** A role that made no call is absent from the tally, and one of unknown cost is null there. */
const roleCost = (field: string): string => `iif(json_type(tally, '$.${field}') is null, 0, tally ->> '${field}')`

const TASK_COSTS = `select model, task, iif(count(total) = count(*), avg(total), null) as cost
  from (select model, task, cost + ${roleCost('judgeCost')} + ${roleCost('userCost')} as total from episodes
        where id > ? and id < ? and status != 'error'
          and +model in (select value from json_each(?)) and task in (select value from json_each(?)))
  group by +model, task`

export async function taskCosts(
  { d1 }: Store,
  evaluation: string,
  models: string[],
  tasks: string[],
): Promise<TaskCost[]> {
  const values = [...prefixRange(episodePrefix(evaluation)), JSON.stringify(models), JSON.stringify(tasks)]
  return (
    await d1
      .prepare(TASK_COSTS)
      .bind(...values)
      .all<TaskCost>()
  ).results
}
