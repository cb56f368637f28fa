// A plain row of results, as an episode of ours.

import type { EpisodeResult, Transcript } from '../core/episode-result.ts'
import type { Message } from '../core/messages.ts'
import { toNano } from '../core/money.ts'
import type { ResultRow } from '../core/result-row.ts'
import { diagnosisOf } from '../scoring/diagnosis-text.ts'
import { EMPTY_TRANSCRIPT } from '../store/episodes.ts'

export interface RowEpisode {
  result: EpisodeResult
  transcript?: Transcript
}

export function episodeOfRow(id: string, row: ResultRow): RowEpisode {
  const { model, task, repetition, passed, costUsd, latencyMs, prompt, answer } = row
  const graded = passed ? 'passed' : 'failed'
  const result: EpisodeResult = {
    ...{ id, model, task, repetition },
    variant: null,
    status: passed === null ? 'error' : graded,
    // A row does not say how many turns there were, nor why it failed.
    turns: 0,
    diagnosis: passed === null ? diagnosisOf('error', { type: 'no_verdict' }) : null,
    cost: typeof costUsd === 'number' ? toNano(costUsd) : null,
    // 0 stands for an unknown time, so a known one never rounds down to it.
    latencyMs: latencyMs ? Math.max(1, Math.round(latencyMs)) : 0,
    tally: {},
  }
  const messages: Message[] = []
  if (prompt) messages.push({ role: 'user', content: prompt })
  if (answer) messages.push({ role: 'assistant', content: answer })
  return { result, transcript: messages.length > 0 ? { ...EMPTY_TRANSCRIPT, messages } : undefined }
}
