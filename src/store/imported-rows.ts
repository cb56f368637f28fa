// What an evaluation of imported rows keeps in place of a suite.

import { blobStatements, getJson, prefixRange } from './blobs.ts'
import { episodePrefix } from './episodes.ts'
import { evaluationBlobs } from './evaluations.ts'
import type { Store } from './store.ts'

export interface RowIndex {
  /** Each task and repetition, in order of arrival. Its index is the position of every model's episode on it. */
  slots: [taskIndex: number, repetition: number][]
  /** The start of each task's prompt, for the report. Transcripts have all of it. */
  prompts: [task: string, preview: string][]
}

const keyOf = (evaluation: string, part: keyof RowIndex): string => `${evaluationBlobs(evaluation)}rows/${part}`

export async function getRowIndexPart<Part extends keyof RowIndex>(
  store: Store,
  evaluation: string,
  part: Part,
): Promise<RowIndex[Part]> {
  return (await getJson<RowIndex[Part]>(store, keyOf(evaluation, part))) ?? []
}

export async function putRowIndex(store: Store, evaluation: string, { slots, prompts }: RowIndex): Promise<void> {
  const slotsBlob: [string, string] = [keyOf(evaluation, 'slots'), JSON.stringify(slots)]
  await store.d1.batch(blobStatements(store, slotsBlob, [keyOf(evaluation, 'prompts'), JSON.stringify(prompts)]))
}

export async function countEpisodes({ d1 }: Store, evaluation: string): Promise<{ finished: number; errors: number }> {
  const query = `select count(*), count(*) filter (where status = 'error') from episodes where id > ? and id < ?`
  const range = prefixRange(episodePrefix(evaluation))
  const [[finished, errors] = [0, 0]] = await d1
    .prepare(query)
    .bind(...range)
    .raw<[number, number]>()
  return { finished, errors }
}
