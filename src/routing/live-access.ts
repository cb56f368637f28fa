// An application's requests to the proxy: the model that each names answers, as a part of its live episode.

import { ConstraintError, messageOf } from '../core/errors.ts'
import { fingerprint } from '../core/hash.ts'
import { type Assignment, namedEpisodeId } from '../core/live-episode.ts'
import { log } from '../core/log.ts'
import { type Message, textOf } from '../core/messages.ts'
import { toNano, toUsd } from '../core/money.ts'
import { combineConstraints } from '../core/preferences.ts'
import { sleep } from '../core/retry.ts'
import { openingOf, toExchange } from '../episodes/live/recordings.ts'
import { homeOf } from '../ledger/budget.ts'
import { hasBudget, recordDaysOf } from '../ledger/keys.ts'
import { noteEpisode } from '../ledger/reservations.ts'
import type { ChatRequest, LiveEpisode, Model, Reply } from '../models/model.ts'
import { ADMIN_KEY_ID } from '../store/calls.ts'
import type { KeyRow } from '../store/keys.ts'
import { type ContextOptions, createContext } from './context.ts'
import { embedWith, type ModelAccess } from './model-access.ts'
import type { Services } from './services.ts'

export interface EpisodeName {
  name: string
  /** Whether it came in Rostrum's own header. Under another, the client takes `maxCostUsd` to be for one request. */
  isDeclared: boolean
}

interface LiveRequest
  extends Pick<ContextOptions, 'signal' | 'onDelta' | 'explain' | 'preferences' | 'constraints' | 'attempt'> {
  /** Undefined for the server's own key. */
  key: KeyRow | undefined
  requestId: string
  /** The model that the application asked for. */
  named: string
  episode: EpisodeName | undefined
  waitUntil(work: Promise<unknown>): void
}

function hashOpening(key: string, messages: readonly Message[]): Assignment['opening'] {
  const opening = openingOf(messages)
  const parts = opening.map((message) => [textOf(message), ...attachmentsOf(message)])
  return { hash: fingerprint(JSON.stringify([key, parts])).toString(36), isStart: opening.length === messages.length }
}

/** A client moves its marks for the prompt cache from turn to turn, so they are left out. */
function attachmentsOf({ content }: Message): unknown[] {
  const parts = Array.isArray(content) ? content.filter(({ type }) => type !== 'text') : []
  return parts.map(({ cache_control: _, ...part }) => part)
}

/** The client sent no `maxCostUsd`, so a refusal must name the key's setting. */
function asKeysLimit(error: unknown): unknown {
  if (!(error instanceof ConstraintError) || error.constraint !== 'maxCostUsd') return error
  return new ConstraintError('maxCostUsd', error.message.replaceAll('maxCostUsd', "the key's maxEpisodeCostUsd"))
}

export async function liveAccess(services: Services, request: LiveRequest): Promise<ModelAccess> {
  const { key, requestId, named, episode, waitUntil, ...given } = request
  const keyId = key?.id ?? ADMIN_KEY_ID
  const id = episode ? await namedEpisodeId(keyId, episode.name) : requestId
  const payer = { request: requestId, key: key?.id, requestedModel: named, ...(episode && { episode: id }) }
  const recordDays = recordDaysOf(key)
  const ofKey = { maxCostUsd: toUsd(key?.maxEpisodeCost ?? null) ?? undefined }
  const constraints = combineConstraints(given.constraints, ofKey)
  const { maxCostUsd } = episode?.isDeclared ? constraints : ofKey
  const limit = episode && maxCostUsd !== undefined ? toNano(maxCostUsd) : undefined
  let isStarted = false
  const context = createContext(services, {
    ...given,
    payer,
    constraints,
    capped: hasBudget({ scopes: [], key }),
    interactive: true,
    tagOf({ assignments }) {
      isStarted = true
      return episode || assignments || recordDays > 0 ? { episode: id, name: episode?.name, limit } : undefined
    },
  })
  const model = (): Promise<Model> => context.host.resolve(named)

  const liveFor = ({ messages }: ChatRequest): LiveEpisode => ({
    id,
    opening: () => (episode ? undefined : hashOpening(keyId, messages)),
    noteCandidateError: (trial) =>
      noteEpisode(services.ledger, homeOf(payer), { kind: 'fellBack', episode: id, trial }).catch((error: unknown) =>
        log('warn', 'error_not_counted', { episode: id, error: messageOf(error) }),
      ),
  })

  /** The timer lets the reply leave first. */
  async function record(chat: ChatRequest, reply: Reply | undefined, askedAt: number): Promise<void> {
    await sleep(0)
    await services.recordings(keyId).save(toExchange(id, askedAt, chat, reply?.message), recordDays)
  }

  return {
    signal: context.signal,
    async complete(chat) {
      const askedAt = Date.now()
      let reply: Reply | undefined
      try {
        reply = await (await model()).complete(chat, { ...context, live: liveFor(chat) })
        return reply
      } catch (error) {
        throw ofKey.maxCostUsd !== undefined && constraints.maxCostUsd === ofKey.maxCostUsd ? asKeysLimit(error) : error
      } finally {
        if (recordDays > 0 && isStarted) waitUntil(record(chat, reply, askedAt))
      }
    },
    embed: async (fields) => embedWith(await model(), fields, context),
    countTokens: async (chat) => (await model()).countTokens?.(chat, context),
    calls: () => context.meter.calls,
  }
}
