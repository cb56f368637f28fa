import type { EpisodeResult, Transcript } from '../core/episode-result.ts'
import { BudgetError } from '../core/errors.ts'
import { sha256 } from '../core/ids.ts'
import type { Message, ToolDefinition } from '../core/messages.ts'
import type { Slot } from '../core/plan.ts'
import { errorDiagnosis, openEpisode, type Played } from '../episodes/episode.ts'
import type { CallContext, Reply } from '../models/model.ts'
import type { Suite } from '../suites/suite.ts'
import { findTools } from '../tools/catalog.ts'
import { drawnCostOf, randomizationFor } from './draw.ts'
import { withOffer } from './offer.ts'
import { modelOfTrainer, type Setup } from './setup.ts'
import { type Move, type ReadTurn, readTurn, withTheirIds } from './turn.ts'

/** A conductor's turns with its experts and tools come on top of those that the suite allows. */
const CONDUCTOR_TURNS = 50

export interface Opening {
  messages: Message[]
  tools: ToolDefinition[]
}

export interface Stepped {
  /** What answers the turn. */
  messages: Message[]
  /** The trainer's calls that were refused, by its own ids. */
  failedCalls: string[]
  ended?: { result: EpisodeResult; transcript: Transcript }
}

/** An episode whose turns come from outside. Playing the same turns again, on the same journal, pays for nothing twice. */
export interface DrivenEpisode {
  opening: Opening
  place: Slot & { model: string }
  read(move: Move): ReadTurn
  /** Only a spent budget is thrown. Any other fault ends the episode as an error. */
  play(turn: ReadTurn): Promise<Stepped>
  transcript(): Transcript
  close(): void
}

/** Episodes are scored together only if they were set the same problem on the same terms. */
async function groupOf({ options, suiteVersion, task, seed, group }: Setup): Promise<string> {
  const terms = { ...options, idleSeconds: undefined }
  return (await sha256(JSON.stringify([terms, suiteVersion, task, seed, group]))).slice(0, 16)
}

export async function openDriven(setup: Setup, suite: Suite, context: CallContext): Promise<DrivenEpisode> {
  const { id, task, options } = setup
  const draw = randomizationFor(setup, suite.distractors)
  const tools = await findTools(context, draw.tools)
  const seed = suite.hasVariants ? setup.seed : undefined
  const place = { model: modelOfTrainer(options.trainer), task, variant: seed ?? null, repetition: 1 }
  const conducts = options.experts.length + options.tools.length > 0
  const handed: Reply[] = []
  const repairs: string[] = []
  const warnings: string[] = []
  let fault: string | undefined

  const offered: Suite = {
    ...suite,
    open: async (start) =>
      withOffer(await suite.open(start), {
        ...{ ...draw, tools, context },
        history: (): Message[] => conversation.messages,
        onHandOver: (reply) => handed.push(reply),
        onOutput(output) {
          warnings.push(...(output.warnings ?? []))
          if (output.failed) fault ??= output.warnings?.[0]
        },
      }),
  }
  const settings = { ...options, maxTurns: options.maxTurns ?? suite.maxTurns + (conducts ? CONDUCTOR_TURNS : 0) }
  const episode = await openEpisode({ suite: offered, start: { task, seed, episode: id }, settings, context })
  const { conversation } = episode
  await conversation.begin()

  async function take(turn: ReadTurn): Promise<Played | undefined> {
    repairs.push(...turn.repairs)
    const said = { model: place.model, warnings: [] as string[] }
    episode.replies.push(said)
    await conversation.step(turn)
    said.warnings = warnings.splice(0)
    const reply = handed.pop()
    if (reply && !conversation.ending) {
      episode.replies.push(reply)
      await conversation.step(reply)
    }
    return conversation.ending ? episode.grade() : undefined
  }

  async function conclude({ outcome, transcript }: Played): Promise<Stepped['ended']> {
    const tally = { ...outcome.tally, group: await groupOf(setup), preferences: options.preferences }
    if (options.randomPrices) tally.drawnCost = drawnCostOf(transcript.calls, draw.experts)
    for (const name of repairs) tally.repairs = { ...tally.repairs, [name]: (tally.repairs?.[name] ?? 0) + 1 }
    // A reward of 0 would teach the policy to shun an expert for having been down.
    const excused = outcome.status === 'failed' && fault !== undefined
    const verdict = excused ? { status: 'error' as const, diagnosis: errorDiagnosis(fault) } : {}
    return { result: { id, ...place, ...outcome, ...verdict, tally }, transcript }
  }

  async function play(turn: ReadTurn): Promise<Stepped> {
    const [messagesBefore, failuresBefore] = [conversation.messages.length, conversation.failedCalls.length]
    const played = await take(turn).catch((error: unknown) => {
      if (error instanceof BudgetError) throw error
      return episode.fail(error)
    })
    const theirIds = new Map(turn.theirIds)
    return {
      messages: conversation.messages.slice(messagesBefore + 1).map((message) => withTheirIds(message, turn)),
      failedCalls: conversation.failedCalls.slice(failuresBefore).map((call) => theirIds.get(call.id) ?? call.id),
      ended: played && (await conclude(played)),
    }
  }

  return {
    opening: { messages: [...conversation.messages], tools: conversation.environment.tools },
    place,
    read: (move) => readTurn(move, conversation.messages, conversation.environment.tools),
    play,
    transcript: () => episode.transcript(),
    close: episode.close,
  }
}
