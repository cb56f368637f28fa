// How large an episode is when it follows the task's reference solution. It calls no model.

import { yieldToRequests } from '../../core/concurrency.ts'
import { type Settings, seedOfVariant } from '../../core/plan.ts'
import { guessTokens, measurePrompt } from '../../models/tokens.ts'
import { mean } from '../../scoring/statistics.ts'
import { withEnvironment } from '../../suites/check/play-script.ts'
import type { Environment, Suite, Task } from '../../suites/suite.ts'
import { meanPromptLength, sampleTasks } from './sample.ts'

const SAMPLE_SIZE = 12
const INSTANT_SAMPLE_SIZE = 200

/** The wrapping of a tool call and its result in a chat template. */
const TOOL_CALL_FRAME_TOKENS = 20

/** Means over the tasks. Sizes are in tokens. */
export interface EpisodeSize {
  /** The agent's replies. */
  turns: number
  /** The first prompt, with the tools' definitions. */
  opening: number
  /** What the agent writes, and what tools answer, over the whole episode. */
  written: number
  results: number
  /** The shares of the tasks that have tools, a simulated user, and a judge that is always asked. */
  withTools: number
  withUser: number
  withJudge: number
  /** The simulated user's instructions and tools. */
  userOpening: number
}

const tokensOf = (value: unknown): number => guessTokens(new TextEncoder().encode(JSON.stringify(value)).length)

async function measure(environment: Environment, task: Task): Promise<EpisodeSize> {
  const { messages, tools, user } = environment
  const { calls, reply } = (await environment.scripts()).solution
  const size: EpisodeSize = {
    turns: 1,
    opening: measurePrompt({ messages, tools }).likely,
    written: tokensOf(reply),
    results: 0,
    withTools: Number(tools.length > 0),
    withUser: Number(user !== undefined),
    withJudge: Number(task.needs?.includes('judge') ?? false),
    userOpening: user ? tokensOf(user) : 0,
  }
  for (const [index, { name, arguments: args, by = 'agent' }] of calls.entries()) {
    const { content } = await environment.call({ name, arguments: JSON.stringify(args ?? {}), by, index })
    size.turns += 1
    size.written += tokensOf([name, args]) + TOOL_CALL_FRAME_TOKENS
    if (by === 'agent') size.results += tokensOf(content) + TOOL_CALL_FRAME_TOKENS
  }
  return size
}

function meanSize(sizes: EpisodeSize[], first: EpisodeSize): EpisodeSize {
  const means = { ...first }
  for (const field of Object.keys(first) as (keyof EpisodeSize)[]) means[field] = mean(sizes.map((size) => size[field]))
  return means
}

/** The mean size on a sample of these tasks. Undefined if the suite has no reference solution that can be played here. */
export async function referenceSize(suite: Suite, tasks: Task[], settings: Settings): Promise<EpisodeSize | undefined> {
  // Opening one of its tasks makes state on the user's server, and an estimate leaves none behind.
  if (suite.kind === 'hosted') return undefined
  const isInstant = suite.checkHints?.isInstant
  const sample = sampleTasks(tasks, isInstant ? INSTANT_SAMPLE_SIZE : SAMPLE_SIZE)
  const sizes: EpisodeSize[] = []
  for (const task of sample) {
    const seed = settings.variants ? seedOfVariant(settings.seed, task.id, 1) : undefined
    const start = { task: task.id, seed, episode: 'estimate' }
    // A task that cannot be played is for the evaluation to report, and must not keep it from starting.
    const size = await withEnvironment(suite, start, (environment) => measure(environment, task)).catch(() => undefined)
    if (size) sizes.push(size)
    if (!isInstant) await yieldToRequests()
  }
  if (!sizes[0]) return undefined
  const size = meanSize(sizes, sizes[0])
  // A sample misses a few very long prompts, whose lengths are known without opening them.
  const missed = Math.max(0, meanPromptLength(tasks) - meanPromptLength(sample))
  return { ...size, opening: size.opening + guessTokens(missed) }
}
