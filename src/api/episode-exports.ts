import type { EpisodeFilter } from '../store/episodes.ts'
import type { Store } from '../store/store.ts'

export function exportEpisodes(_store: Store, _id: string, _format: 'csv' | 'jsonl', _filter: EpisodeFilter): Response {
  throw new Error('Not built yet.')
}
