// The episodes that trainers stepped: those without an evaluation.
import { and, eq, isNull, sql } from 'drizzle-orm'
import { type EpisodeRow, transcriptKey } from './episodes.ts'
import { episodes } from './schema.ts'
import type { Store } from './store.ts'

const PAGE_SIZE = 2000

/** The blob with a finished episode's responses to its steps, for a trainer that retries one. */
export const receiptsKey = (episode: string): string => `receipts/${episode}`

/** In the order that they finished, a page at a time. */
export async function* trainerPages({ db }: Store, model: string): AsyncGenerator<EpisodeRow[]> {
  let last: EpisodeRow | undefined
  for (;;) {
    const after = last && sql`(${episodes.finishedAt}, ${episodes.id}) > (${last.finishedAt}, ${last.id})`
    const rows = await db
      .select()
      .from(episodes)
      .where(and(eq(episodes.model, model), isNull(episodes.evaluation), after))
      .orderBy(episodes.finishedAt, episodes.id)
      .limit(PAGE_SIZE)
    yield rows
    if (rows.length < PAGE_SIZE) return
    last = rows.at(-1)
  }
}

/** Returns how many episodes there were. Their calls stay in the ledger. */
export async function deleteTrainerEpisodes({ d1 }: Store, model: string): Promise<number> {
  const matching = 'from episodes where model = ? and evaluation is null'
  const blobs = [transcriptKey(''), receiptsKey('')].map((prefix) =>
    d1.prepare(`delete from blobs where key in (select ? || id ${matching})`).bind(prefix, model),
  )
  const results = await d1.batch([...blobs, d1.prepare(`delete ${matching}`).bind(model)])
  return results.at(-1)?.meta.changes ?? 0
}
