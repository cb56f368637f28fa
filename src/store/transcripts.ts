import type { Transcript } from '../scoring/result.ts'
import { EMPTY_TRANSCRIPT, transcriptKey } from './episodes.ts'
import type { Store } from './store.ts'

/** A request may make only 1,000 queries and hold only 128 MB, so each query aims at this much text. */
const BATCH_LENGTH = 3_000_000
const FIRST_BATCH = 20
const LARGEST_BATCH = 1000

const QUERY = 'select key, text from blobs where key in (select value from json_each(?)) order by key, part'

/** Each episode with its transcript, in the order given, with only a few megabytes in memory at a time. */
export async function* withTranscripts<Episode extends { id: string }>(
  { d1 }: Store,
  pages: AsyncIterable<Episode[]> | Episode[][],
): AsyncGenerator<[Episode, Transcript]> {
  let size = FIRST_BATCH
  for await (const page of pages) {
    for (let start = 0; start < page.length; ) {
      const batch = page.slice(start, start + size)
      const keys = JSON.stringify(batch.map(({ id }) => transcriptKey(id)))
      const texts = new Map<string, string>()
      let length = 1
      for (const [key, part] of await d1.prepare(QUERY).bind(keys).raw<[string, string]>()) {
        texts.set(key, (texts.get(key) ?? '') + part)
        length += part.length
      }
      for (const episode of batch) {
        const text = texts.get(transcriptKey(episode.id))
        yield [episode, text === undefined ? EMPTY_TRANSCRIPT : JSON.parse(text)]
      }
      start += batch.length
      size = Math.min(LARGEST_BATCH, size * 2, Math.ceil((BATCH_LENGTH * batch.length) / length))
    }
  }
}
