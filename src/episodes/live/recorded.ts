import type { Message } from '../../core/messages.ts'
import { recordingKeys } from '../../store/keys.ts'
import type { LiveEpisodeRow } from '../../store/live-episodes.ts'
import type { Store } from '../../store/store.ts'
import type { Recording, Recordings } from './recordings.ts'

export interface RecordingServices {
  store: Store
  recordings(key: string): Recordings
}

/** What an application sent of its own accord: its instructions, and its user's words. */
export const PROMPT_ROLES: Message['role'][] = ['system', 'developer', 'user']

/** Those of these episodes that have a recording, key by key, with only a few megabytes in memory at a time. */
export async function* withRecordings<Episode extends Pick<LiveEpisodeRow, 'id' | 'key'>>(
  { store, recordings }: RecordingServices,
  episodes: Episode[],
  roles?: Message['role'][],
): AsyncGenerator<[Episode, Recording]> {
  const byKey = Map.groupBy(episodes, ({ key }) => key)
  for (const key of await recordingKeys(store, [...byKey.keys()])) {
    const own = new Map(byKey.get(key)?.map((episode) => [episode.id, episode]))
    for await (const [id, recording] of recordings(key).read([...own.keys()], roles)) {
      yield [own.get(id) as Episode, recording]
    }
  }
}
