import { Miniflare } from 'miniflare'
import { storageOptions } from '../../src/cli/server/config.ts'

/** Ids are `EVALUATION-POSITION-MODEL`. This is the id of the same episode, so many repetitions later. */
const LATER_ID = `printf('%s-%06d-%s', evaluation, cast(substr(id, -10, 6) as integer) + later * ?3, substr(id, -3))`
const LATER = 'with recursive copies(later) as (select 1 union all select later + 1 from copies where later + 1 < ?2)'

const COPY_TRANSCRIPTS = `${LATER} insert into blobs
  select 'transcript/' || ${LATER_ID}, part, text from episodes join blobs on key = 'transcript/' || id, copies
  where evaluation = ?1`

const COPY_EPISODES = `${LATER} insert into episodes
  (id, evaluation, suite, model, task, variant, repetition, status, turns, cost, latencyMs, diagnosis, tally, finishedAt)
  select ${LATER_ID}, evaluation, suite, model, task, variant, later + 1, status, turns, cost, latencyMs, diagnosis, tally, finishedAt
  from episodes, copies where evaluation = ?1`

const GROW = `update evaluations
  set repetitions = ?2, total = total * ?2, finished = finished * ?2, revision = revision + 1 where id = ?1`

/** Copies an evaluation's one repetition in a stopped server's database, in far less time than running more takes. */
export async function repeatEpisodes(folder: string, id: string, repetitions: number, perRun: number): Promise<void> {
  const runtime = new Miniflare({ ...storageOptions(folder), modules: true, script: 'export default {}' })
  try {
    const db = await runtime.getD1Database('DB')
    for (const copy of [COPY_TRANSCRIPTS, COPY_EPISODES]) await db.prepare(copy).bind(id, repetitions, perRun).run()
    await db.prepare(GROW).bind(id, repetitions).run()
  } finally {
    await runtime.dispose()
  }
}
