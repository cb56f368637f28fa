import type { z } from 'zod'
import type { Grade } from '../../core/episode-result.ts'
import { messageOf, quote } from '../../core/errors.ts'
import { conversationOf, repliesIn } from '../conversation.ts'
import { NoReferenceError, SuiteError } from '../problem.ts'
import { untoldFacts } from '../runtime/facts.ts'
import { differenceOf, type Effect, effectsBetween, type FinalState } from '../runtime/records.ts'
import { checkSplits, DEFAULT_MAX_TURNS } from '../runtime/shape.ts'
import { readCall, type Signatures, signaturesOf } from '../runtime/signatures.ts'
import type { Environment, Start, Suite, ToolResult } from '../suite.ts'
import { callHosted, type HostedServer } from './client.ts'
import { gradeRequest } from './grade-request.ts'
import { callSchema, type Description, descriptionSchema, gradeSchema, resetSchema } from './protocol.ts'

/** Asks a server what it hosts. The answer is stored, so that an evaluation keeps the tools and tasks that it began with. */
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

export function hostedSuite(
  identity: Pick<Suite, 'id' | 'version'>,
  server: HostedServer,
  description: Description,
): Suite {
  const { tools, tasks, splits, defaultSplit } = description
  const signatures = signaturesOf(tools)
  return {
    ...identity,
    kind: 'hosted',
    description: description.description ?? '',
    tasks: tasks.map(({ user, ...task }) => ({ ...task, needs: user === undefined ? undefined : ['user'] })),
    splits,
    defaultSplit,
    hasVariants: description.hasVariants ?? false,
    maxTurns: description.maxTurns ?? DEFAULT_MAX_TURNS,
    distractors: tools.filter(({ distractor }) => distractor).map(({ name }) => name),
    private: description.private,
    open: (start) => openHosted(server, description, signatures, start),
  }
}

const refuse = (problem: string): string => JSON.stringify({ error: problem })
const refused = (problem: string): ToolResult => ({ content: refuse(problem), failed: true })

async function openHosted(
  server: HostedServer,
  suite: Description,
  signatures: Signatures,
  start: Start,
): Promise<Environment> {
  const { episode } = start
  const task = suite.tasks.find(({ id }) => id === start.task)
  if (!task) throw new SuiteError(`There is no task ${quote(start.task)}.`)
  const opening = await callHosted(server, 'reset', resetSchema, { episode, task: task.id, seed: start.seed ?? null })
  const { version = suite.version, prompt = task.prompt, user = task.user, solution, mistake } = opening
  if (version !== suite.version) {
    const versions = `${quote(version)}, and was ${quote(suite.version ?? null)} when it was added`
    throw new SuiteError(`The suite's server is at version ${versions}. Add it again, and start a new evaluation.`)
  }

  return {
    ...conversationOf({ system: suite.system, userSystem: suite.userSystem, prompt, user }),
    tools: signatures.definitions,
    external: true,
    refuse,
    async call({ name, arguments: written, index }) {
      const parsed = readCall(signatures.definitions, name, written)
      const reading = 'args' in parsed ? signatures.check(name, parsed.args) : parsed
      if ('problem' in reading) return refused(reading.problem)
      const { result, error } = await callHosted(server, 'call', callSchema, {
        episode,
        index,
        name,
        arguments: reading.args,
      })
      if (error !== undefined) return refused(error)
      return { content: typeof result === 'string' ? result : JSON.stringify(result), failed: false }
    },
    async grade(trace) {
      const verdict = await callHosted(server, 'grade', gradeSchema, { episode, ...gradeRequest(trace) })
      return gradeOf(verdict, repliesIn(trace.messages))
    },
    async scripts() {
      if (!solution) throw new NoReferenceError("The suite's server gives no solution, so none can be played.")
      return { solution, mistake }
    },
  }
}

function gradeOf(verdict: z.infer<typeof gradeSchema>, replies: string[]): Grade {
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
