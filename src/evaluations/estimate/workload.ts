// The calls that each role makes in an episode. The low end follows the reference solution, and the high end strays.

import type { Settings } from '../../core/plan.ts'
import type { EpisodeSize } from './reference-size.ts'

/** Some calls of one conversation, in tokens. `written` leaves out prose and reasoning, which depend on the model. */
export interface Calls {
  count: number
  firstPrompt: number
  lastPrompt: number
  written: number
}

export interface Workload {
  low: Calls
  high: Calls
}

/** A model looks things up that a reference solution knows already, and reads what those lookups return. */
const DETOUR = { turnFactor: 2, extraTurns: 2, tokensPerTurn: 400 }

/** Exchanges with a simulated user, and the tokens of one. */
const EXCHANGES = { low: 2, high: 10, tokens: 150 }

const JUDGE_INSTRUCTION_TOKENS = 300

export function agentWorkload(size: EpisodeSize, settings: Settings, maxTurns: number): Workload {
  const { opening, written, results, turns, withUser } = size
  const withTools = settings.tools?.length ? 1 : size.withTools
  function callsWith(detours: number, exchanges: number): Calls {
    const count = Math.min(maxTurns, turns + detours + exchanges)
    const growth = written + results + detours * DETOUR.tokensPerTurn + exchanges * EXCHANGES.tokens
    return { count, firstPrompt: opening, lastPrompt: count > 1 ? opening + growth : opening, written }
  }
  const detours = withTools * (turns * (DETOUR.turnFactor - 1) + DETOUR.extraTurns)
  return { low: callsWith(0, withUser * EXCHANGES.low), high: callsWith(detours, withUser * EXCHANGES.high) }
}

export function userWorkload({ withUser, userOpening }: EpisodeSize): Workload {
  function callsWith(exchanges: number): Calls {
    const conversation = exchanges * EXCHANGES.tokens
    const count = withUser * (exchanges + 1)
    return {
      count,
      firstPrompt: userOpening,
      lastPrompt: userOpening + conversation,
      written: (withUser * conversation) / 4,
    }
  }
  return { low: callsWith(EXCHANGES.low), high: callsWith(EXCHANGES.high) }
}

/** A judge reads an episode once. Where matching can settle an answer, it may never be asked. */
export function judgeWorkload({ withJudge }: EpisodeSize, agent: Workload): Workload {
  function callsWith(count: number, { lastPrompt, written }: Calls): Calls {
    const prompt = JUDGE_INSTRUCTION_TOKENS + lastPrompt + written
    return { count, firstPrompt: prompt, lastPrompt: prompt, written: 0 }
  }
  return { low: callsWith(withJudge, agent.low), high: callsWith(1, agent.high) }
}

/** A conductor reads its instructions and its experts' cards, and may ask for help several times in a turn. */
const CONDUCTING = { promptTokens: 1000, delegationsPerTurn: 2 }

export function conductorWorkload({ low, high }: Workload): Workload {
  const { promptTokens, delegationsPerTurn } = CONDUCTING
  const prompts = { firstPrompt: high.firstPrompt + promptTokens, lastPrompt: high.lastPrompt + 2 * promptTokens }
  return { low, high: { ...high, ...prompts, count: high.count * (delegationsPerTurn + 1) } }
}

/** The calls of experts and tools, of which there may be none. */
export function delegatedWorkload({ low, high }: Workload): Workload {
  return { low: { ...low, count: 0, written: 0 }, high: { ...high, count: high.count * CONDUCTING.delegationsPerTurn } }
}
