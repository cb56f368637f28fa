// Recorded episodes as a tasks file, which `rostrum eval --tasks` reads.

import { printableJson } from '../../core/control-characters.ts'
import { textOf } from '../../core/messages.ts'
import { PROMPT_ROLES, type RecordingServices, withRecordings } from '../../episodes/live/recorded.ts'
import type { Recording } from '../../episodes/live/recordings.ts'
import { type LiveEpisodeRow, type LiveFilter, listLiveEpisodes } from '../../store/live-episodes.ts'
import type { Page } from '../../store/store.ts'
import { statusOf } from './live-view.ts'

/** Far more than an evaluation takes, and within the 1,000 queries of a request. */
const MAX_PAGES = 200
const PAGE_SIZE = 1000

function taskOf(episode: LiveEpisodeRow, { messages }: Recording): object | undefined {
  const [prompt, ...followUps] = messages.filter(({ role }) => role === 'user').map(textOf)
  if (!prompt) return undefined
  const system = messages.find(({ role }) => role !== 'user')
  const live = { name: episode.name, status: statusOf(episode), reason: episode.reason }
  return {
    id: episode.id,
    prompt,
    ...(system && { system: textOf(system) }),
    ...(followUps.length > 0 && { followUps }),
    live,
  }
}

export async function* taskLines(services: RecordingServices, filter: LiveFilter): AsyncGenerator<string> {
  let after: string | null = ''
  for (let pages = 0; after !== null && pages < MAX_PAGES; pages++) {
    const page: Page<LiveEpisodeRow> = await listLiveEpisodes(
      services.store,
      { ...filter, isRecorded: true },
      { limit: PAGE_SIZE, after },
    )
    for await (const [episode, recording] of withRecordings(services, page.data, PROMPT_ROLES)) {
      const task = taskOf(episode, recording)
      if (task) yield `${printableJson(task)}\n`
    }
    after = page.next
  }
}
