import type { z } from 'zod'
import type { Grade } from '../../core/episode-result.ts'
import { messageOf, quote } from '../../core/errors.ts'
import { groupBy } from '../../core/group-by.ts'
import type { Message } from '../../core/messages.ts'
import { conversationOf, DEFAULT_MAX_TURNS, errorResult, listedTask, repliesIn } from '../environment.ts'
import { NoReferenceError, SuiteError } from '../errors.ts'
import { differenceOf, type Effect, effectsBetween, type FinalState } from '../grading/effects.ts'
import { untoldFacts } from '../grading/facts.ts'
import { checkSplits } from '../module/validate.ts'
import type { Environment, EpisodeStart, GradedTrace, LoggedToolCall, Suite, SuiteIdentity } from '../suite.ts'
import { parseToolCall, type Signatures, signaturesOf } from '../tool-calls/signatures.ts'
import { callHosted, type HostedServer } from './client.ts'
import {
  callResponseSchema,
  type Description,
  descriptionSchema,
  gradeResponseSchema,
  resetResponseSchema,
  verifyResponseSchema,
} from './protocol.ts'

/** Fetches a server's description. It is stored, so that an evaluation keeps the tools and tasks that it began with. */
export async function describeHosted(server: HostedServer): Promise<Description> {
  const description = await callHosted(server, 'describe', descriptionSchema)
  try {
    checkSplits(description, new Set(description.tasks.map(({ id }) => id)))
    signaturesOf(description.tools)
  } catch (error) {
    throw new SuiteError(messageOf(error))
  }
  return description
}

export function hostedSuite(identity: SuiteIdentity, server: HostedServer, description: Description): Suite {
  const { tools, tasks, splits, defaultSplit } = description
  const signatures = signaturesOf(tools)
  return {
    ...identity,
    kind: 'hosted',
    description: description.description ?? '',
    tasks: tasks.map(listedTask),
    splits,
    defaultSplit,
    hasVariants: description.hasVariants ?? false,
    hasVerify: description.hasVerify,
    maxTurns: description.maxTurns ?? DEFAULT_MAX_TURNS,
    distractors: tools.filter(({ distractor }) => distractor).map(({ name }) => name),
    private: description.private,
    // Checking one task takes dozens of a Worker's 10,000 subrequests.
    checkHints: { maxInstances: 100 },
    open: (start) => openHosted({ server, suite: description, signatures }, start),
  }
}

type Hosted = { server: HostedServer; suite: Description; signatures: Signatures }

async function openHosted({ server, suite, signatures }: Hosted, start: EpisodeStart): Promise<Environment> {
  const { episode, seed = null } = start
  const task = suite.tasks.find(({ id }) => id === start.task)
  if (!task) throw new SuiteError(`There is no task ${quote(start.task)}.`)
  const opening = await callHosted(server, 'reset', resetResponseSchema, { episode, task: task.id, seed })
  const { version = suite.version, prompt = task.prompt, user = task.user, solution, mistake } = opening
  if (version !== suite.version) {
    const versions = `${quote(version)}, and was ${quote(suite.version ?? null)} when it was added`
    throw new SuiteError(`The suite's server is at version ${versions}. Add it again, and start a new evaluation.`)
  }

  return {
    ...conversationOf({ system: suite.system, userSystem: suite.userSystem, prompt, user }),
    tools: signatures.definitions,
    external: true,
    refuse: (problem) => errorResult(problem).content,
    async call({ name, arguments: argumentText, index }) {
      const parsed = parseToolCall(signatures.definitions, name, argumentText)
      const checked = 'args' in parsed ? signatures.check(name, parsed.args) : parsed
      if ('problem' in checked) return errorResult(checked.problem)
      const request = { episode, index, name, arguments: checked.args }
      const { result, error } = await callHosted(server, 'call', callResponseSchema, request)
      if (error !== undefined) return errorResult(error)
      return { content: typeof result === 'string' ? result : JSON.stringify(result), failed: false }
    },
    async grade(trace) {
      const verdict = await callHosted(server, 'grade', gradeResponseSchema, { episode, ...gradeRequest(trace) })
      return gradeOf(verdict, repliesIn(trace.messages))
    },
    verify: suite.hasVerify
      ? async ({ messages }) =>
          (await callHosted(server, 'verify', verifyResponseSchema, { episode, messages })).accepted
      : undefined,
    async scripts() {
      if (!solution) throw new NoReferenceError("The suite's server gives no solution, so none can be played.")
      return { solution, mistake }
    },
  }
}

function gradeOf(verdict: z.infer<typeof gradeResponseSchema>, replies: string[]): Grade {
  const { passed, reason, expected = null, actual = null, mustSay = [] } = verdict
  const untold = untoldFacts(mustSay, replies)
  const outcomeOf = (records: unknown): FinalState => ({ records, describe: () => undefined })
  const effectsOf = (records: unknown): Effect[] => effectsBetween(outcomeOf([]), outcomeOf(records))
  const comparable = !passed && expected !== null && actual !== null
  return {
    passed: passed && untold.length === 0,
    expected,
    actual,
    ...(comparable ? differenceOf(effectsOf(expected), effectsOf(actual)) : differenceOf([], [])),
    untold,
    diagnosis: !passed && reason ? { kind: 'wrong_answer', text: reason.slice(0, 500) } : undefined,
  }
}

type IdentifiedCall = LoggedToolCall & { id: string }

function messagesOf({ id, name, arguments: args, result }: IdentifiedCall): Message[] {
  const call = { id, type: 'function' as const, function: { name, arguments: JSON.stringify(args) } }
  return [
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', tool_call_id: id, content: result },
  ]
}

/**
 * The episode as `/grade` receives it. Calls of added tools are listed, and are also put into the conversation, so that
 * a grader that only reads `messages` cannot miss them.
 */
function gradeRequest({ messages, addedToolCalls = [] }: GradedTrace): Record<'messages' | 'addedToolCalls', object[]> {
  const calls = addedToolCalls.map((call, index) => ({ id: `added_${index + 1}`, ...call }))
  const byPosition = groupBy(calls, ({ position }) => position)
  const insertedAt = (position: number): Message[] => byPosition.get(position)?.flatMap(messagesOf) ?? []
  const interleaved = messages.flatMap((message, index) => [...insertedAt(index), message])
  return {
    messages: [...interleaved, ...insertedAt(messages.length)],
    addedToolCalls: calls.map(({ position: _, ...call }) => call),
  }
}
