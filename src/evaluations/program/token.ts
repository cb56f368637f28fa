// An episode's token names the runner that holds the episode, so that no lookup stands between a call and its check.

import { ApiError } from '../../core/errors.ts'
import { newToken } from '../../core/ids.ts'

const PREFIX = 're_'
const TOKEN = /^re_(ev_[a-z\d]{1,40})_(\d{1,3})_[a-f\d]{40}$/

export function isEpisodeToken(key: string): boolean {
  return key.startsWith(PREFIX)
}

export function newEpisodeToken(evaluation: string, runner: number): string {
  return newToken(`${PREFIX}${evaluation}_${runner}_`)
}

export function holderOf(token: string): { evaluation: string; runner: number } | undefined {
  const [, evaluation, runner] = TOKEN.exec(token) ?? []
  return evaluation ? { evaluation, runner: Number(runner) } : undefined
}

export function episodeEndedError(): ApiError {
  const message = "This token's episode has ended, or there was none. Each run of a program gets a token of its own."
  return new ApiError(401, 'invalid_api_key', message, null, { 'www-authenticate': 'Bearer' })
}

export function onlyForCallsError(): ApiError {
  const message =
    "This is an episode's token. It can call a model, embed, count tokens and list models, and nothing else."
  return new ApiError(401, 'invalid_api_key', message)
}
