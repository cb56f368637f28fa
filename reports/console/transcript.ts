// The parts that the pages of a live episode and of an evaluation's episode share.

import type { Transcript } from '../../src/core/episode-result.ts'
import { formatUsd } from '../../src/core/money.ts'
import { NOTHING } from '../../src/core/rates.ts'
import { duration, formatInteger } from '../components/format.ts'
import type { Content, Html } from '../components/html.ts'
import { dataTable, numberColumn } from '../components/table.ts'
import { conversation } from '../pages/transcript/conversation.ts'
import type { CallView, EpisodeDetail } from './api-types.ts'
import { section } from './parts.ts'

type Conversation = Pick<EpisodeDetail, 'messages'> & Partial<Pick<EpisodeDetail, 'asides' | 'failedCalls'>>

export function conversationOf({ messages, asides = [], failedCalls = [] }: Conversation): Html {
  const unused = { tools: [], ending: null, calls: [], decisions: [], expected: null, actual: null }
  // The API's schema leaves messages untyped, but they are the stored ones.
  return conversation({ ...unused, messages, asides, failedCalls } as Transcript)
}

const formatTokens = (tokens: number | null): string => (tokens === null ? NOTHING : formatInteger(tokens))

export function callsSection(calls: CallView[]): Content {
  const table = dataTable('Calls', calls, [
    { title: 'Model', cell: ({ model }) => model },
    numberColumn('Cost', ({ costUsd }) => costUsd, formatUsd),
    numberColumn('Time', ({ latencyMs }) => latencyMs, duration),
    numberColumn('Tokens in', ({ inputTokens }) => inputTokens, formatTokens),
    numberColumn('Tokens out', ({ outputTokens }) => outputTokens, formatTokens),
    { title: 'Role', cell: ({ role }) => role },
    { title: 'Status', cell: ({ status }) => status },
  ])
  return calls.length > 0 && section('Calls', table)
}
