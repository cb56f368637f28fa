import type { EpisodeResult, Transcript } from '../core/episode-result.ts'
import { BudgetError } from '../core/errors.ts'
import { sha256 } from '../core/ids.ts'
import type { Message, ToolDefinition } from '../core/messages.ts'
import type { EpisodeSlot } from '../core/plan.ts'
import { errorDiagnosis, type FinishedEpisode, openEpisode } from '../episodes/episode.ts'
import type { CallContext, Reply } from '../models/model.ts'
import type { Suite } from '../suites/suite.ts'
import { findTools } from '../tools/catalog.ts'
import { conductorEnvironment } from './conductor-environment.ts'
import { drawnCostOf, randomizationFor } from './randomization.ts'
import { type EpisodeSetup, modelOfTrainer } from './setup.ts'
import { type ParsedTurn, parseTurn, type StepInput } from './step-input.ts'

/** A conductor's turns with its experts and tools come on top of those that the suite allows. */
const CONDUCTOR_TURNS = 50

export interface PlayedTurn {
  /** The messages that follow the turn. */
  messages: Message[]
  failedCalls: Transcript['failedCalls']
  ended?: { result: EpisodeResult; transcript: Transcript }
}

/** An episode whose turns come from outside. Playing the same turns again, on the same journal, pays for nothing twice. */
export interface SteppedEpisode {
  opening: { messages: Message[]; tools: ToolDefinition[] }
  slot: EpisodeSlot & { model: string }
  parse(input: StepInput): ParsedTurn
  /** Only a spent budget is thrown. Any other fault ends the episode as an error. */
  play(turn: ParsedTurn): Promise<PlayedTurn>
  transcript(): Transcript
  close(): void
}

/** Episodes are scored together only if they had the same task and options. */
async function groupOf({ options, suiteVersion, task, seed, group }: EpisodeSetup): Promise<string> {
  const scored = { ...options, idleSeconds: undefined }
  return (await sha256(JSON.stringify([scored, suiteVersion, task, seed, group]))).slice(0, 16)
}

export async function openSteppedEpisode(
  setup: EpisodeSetup,
  suite: Suite,
  context: CallContext,
): Promise<SteppedEpisode> {
  const { id, task, options, format } = setup
  const randomization = randomizationFor(setup, suite.distractors)
  const tools = await findTools(context, randomization.tools)
  const start = { task, seed: suite.hasVariants ? setup.seed : undefined, episode: id }
  const slot = { model: modelOfTrainer(options.trainer), task, variant: start.seed ?? null, repetition: 1 }
  const expertReplies: Reply[] = []
  const repairs: string[] = []
  const warnings: string[] = []
  /** The first failure of an expert that was not the policy's doing. */
  let outage: string | undefined

  const offered = { ...randomization, tools, format, context }
  const environment = conductorEnvironment(await suite.open(start), {
    ...offered,
    history: (): Message[] => conversation.messages,
    onHandOver: (reply) => expertReplies.push(reply),
    onOutput(output) {
      warnings.push(...(output.warnings ?? []))
      if (output.failed) outage ??= output.warnings?.[0]
    },
  })
  const extraTurns = options.experts.length + options.tools.length > 0 ? CONDUCTOR_TURNS : 0
  const settings = { ...options, maxTurns: options.maxTurns ?? suite.maxTurns + extraTurns }
  const episode = await openEpisode({ suite: { ...suite, open: async () => environment }, start, settings, context })
  const { conversation } = episode
  await conversation.begin()

  /** Plays the policy's turn and any expert's turn that it hands over, and grades the episode if it has ended. */
  async function playTurn(turn: ParsedTurn): Promise<FinishedEpisode | undefined> {
    repairs.push(...turn.repairs)
    const policyReply = { model: slot.model, warnings: [] as string[] }
    episode.replies.push(policyReply)
    environment.beginTurn(turn)
    await conversation.step(turn)
    policyReply.warnings = warnings.splice(0)
    const expertReply = expertReplies.pop()
    if (expertReply && !conversation.ending) {
      episode.replies.push(expertReply)
      environment.beginTurn(expertReply)
      await conversation.step(expertReply)
    }
    return conversation.ending ? episode.grade() : undefined
  }

  async function resultOf({ outcome, transcript }: FinishedEpisode): Promise<PlayedTurn['ended']> {
    const tally = { ...outcome.tally, group: await groupOf(setup), preferences: options.preferences }
    if (options.randomPrices) tally.drawnCost = drawnCostOf(transcript.calls, randomization.experts)
    for (const name of repairs) tally.repairs = { ...tally.repairs, [name]: (tally.repairs?.[name] ?? 0) + 1 }
    // A reward of 0 would teach the policy to avoid an expert for having been down.
    const isError = outcome.status === 'failed' && outage !== undefined
    const override = isError ? { status: 'error' as const, diagnosis: errorDiagnosis(outage) } : {}
    return { result: { id, ...slot, ...outcome, ...override, tally }, transcript }
  }

  return {
    opening: { messages: [...conversation.messages], tools: environment.tools },
    slot,
    parse: (input) => parseTurn(input, conversation.messages, environment.tools),
    async play(turn) {
      const [messagesBefore, failuresBefore] = [conversation.messages.length, conversation.failedCalls.length]
      const played = await playTurn(turn).catch((error: unknown) => {
        if (error instanceof BudgetError) throw error
        return episode.fail(error)
      })
      return {
        messages: conversation.messages.slice(messagesBefore + 1),
        failedCalls: conversation.failedCalls.slice(failuresBefore),
        ended: played && (await resultOf(played)),
      }
    },
    transcript: () => episode.transcript(),
    close: episode.close,
  }
}
