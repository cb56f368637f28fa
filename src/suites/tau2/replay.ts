// Replays a recorded conversation's tool calls, and grades it against the task that was recorded with it.

import type { Ending, Grade, Trace } from '../../core/episode-result.ts'
import { ApiError, quote } from '../../core/errors.ts'
import type { Message, ToolCall } from '../../core/messages.ts'
import { diagnosisOf } from '../../scoring/diagnosis-text.ts'
import type { Side, ToolResult } from '../suite.ts'
import type { Domain } from './bundle.ts'
import { type Checks, runChecks, toGrade } from './grade.ts'
import { loads } from './python/json.ts'
import { type RecordedMessage, type Recording, recordingSchema } from './recording.ts'
import { invalidRecording, toJsonLines } from './results-file.ts'
import { countedIds, startTask, type TaskState } from './task-state.ts'
import type { ReplayVerdict } from './verdict.ts'

type OutputDifference = NonNullable<ReplayVerdict['firstDifference']>
type TextDifference = Omit<OutputDifference, 'message' | 'tool'>

export interface Replay {
  recording: Recording
  state: TaskState
  trace: Trace
  /** The judge's verdicts among them are the recorded ones. */
  checks: Checks
  grade: Grade
  difference: OutputDifference | null
}

const ENDINGS = new Map<string, Ending>([
  ['user_stop', 'stop'],
  ['agent_stop', 'stop'],
  ['max_steps', 'turn_limit'],
  ['too_many_errors', 'error_limit'],
])

/** A tool's output without the parts of an error that vary with the versions of Pydantic and Python. */
function stablePart(output: string): string {
  const stable = /^Error: (\d+ validation errors? for \w+|\S+ got an unexpected keyword argument '[^']*')/
  return stable.exec(output)?.[0] ?? output
}

function compare(recorded: RecordedMessage, { content, failed }: ToolResult): TextDifference | null {
  const text = recorded.content ?? ''
  if (stablePart(text) === stablePart(content) && (recorded.error ?? failed) === failed) return null
  let offset = 0
  while (offset < text.length && text[offset] === content[offset]) offset += 1
  return { offset, recorded: text, replayed: content }
}

/** The original gives a new bill a random id, so a replay takes the ids from the recording. */
function recordedIds({ messages }: Recording): () => string {
  const outputs = messages.flatMap(({ role, content }) => (role === 'tool' ? [content] : [])).join('\n')
  const ids = [...new Set(outputs.match(/(?<="B)[0-9a-f]{8}(?=")/g))]
  const fresh = countedIds(0)
  return () => ids.shift() ?? fresh()
}

/** Adds a message to the trace. The user's tool calls and their results are asides, which the agent does not see. */
function append(trace: Trace, message: Message, side: Side): void {
  const isAside = side === 'user' && (message.role === 'tool' || message.tool_calls !== undefined)
  const after = trace.messages.length
  const last = trace.asides.at(-1)
  if (!isAside) trace.messages.push(message)
  else if (last?.after === after) last.messages.push(message)
  else trace.asides.push({ after, messages: [message] })
}

function toMessage({ role, content = null, tool_calls }: RecordedMessage, index: number): Message {
  const calls = tool_calls.map(
    ({ id, ...call }, at): ToolCall => ({ id: id || `call_${index}_${at}`, type: 'function', function: call }),
  )
  return calls.length > 0 ? { role, content, tool_calls: calls } : { role, content }
}

function replayCalls(state: TaskState, { messages, termination }: Recording): Pick<Replay, 'trace' | 'difference'> {
  const ending = ENDINGS.get(termination) ?? 'reply'
  const trace: Trace = { messages: [], asides: [], ending, turns: 0, failedCalls: [] }
  let difference: OutputDifference | null = null
  // Results follow their calls in order. Ids cannot pair them, since some providers repeat one.
  let waiting: ToolCall[] = []
  let side: Side = 'agent'
  for (const [index, recorded] of messages.entries()) {
    const message = toMessage(recorded, index)
    if (message.role !== 'tool') {
      side = message.role === 'user' ? 'user' : 'agent'
      waiting = [...(message.tool_calls ?? [])]
      append(trace, message, side)
      // The greeting is not the model's.
      if (message.role === 'assistant' && (index > 0 || state.solo)) trace.turns += 1
      continue
    }
    const call = waiting.shift()
    if (!call) throw new Error(`message ${index} is the result of no tool call`)
    const { name } = call.function
    const result = state.call(side, name, call.function.arguments)
    const differs = compare(recorded, result)
    difference ??= differs && { message: index, tool: name, ...differs }
    append(trace, { ...message, tool_call_id: call.id }, side)
    if (result.failed && side === 'agent') trace.failedCalls.push({ id: call.id, name, problem: result.content })
  }
  return { trace, difference }
}

function replay(domain: Domain, recording: Recording): Replay {
  const { task, mode, termination } = recording
  const state = startTask({ open: domain.open, task, solo: mode === 'solo' }, recordedIds(recording))
  const { trace, difference } = replayCalls(state, recording)
  const recorded = recording.reward_breakdown?.nl_assertions ?? []
  const judgements = recorded.map(({ assertion, ...judgement }) => ({ claim: assertion, ...judgement }))
  const checks = runChecks(state, trace.messages, judgements)
  const grade = toGrade(state, checks, trace.ending)
  if (!ENDINGS.has(termination)) {
    grade.diagnosis = diagnosisOf('wrong_answer', { type: 'ended_as', termination: quote(termination) })
  }
  return { recording, state, trace, checks, grade, difference }
}

function replayLine(domain: Domain, line: string, where: string): Replay {
  try {
    const recording = recordingSchema.parse(loads(line))
    if ((recording.domain ?? domain.name) === domain.name) return replay(domain, recording)
    const problem = `${where} was recorded in ${quote(recording.domain)}, and this suite is ${domain.name}.`
    throw new ApiError(422, 'wrong_domain', `${problem} Replay it with the suite of its own domain.`, 'file')
  } catch (error) {
    throw error instanceof ApiError ? error : invalidRecording(where, error)
  }
}

/** Replays one conversation at a time, so that only one is ever held parsed. */
export function* replayFile(domain: Domain, text: string): Generator<Replay> {
  for (const [index, line] of toJsonLines(text).entries()) {
    if (line.trim() !== '') yield replayLine(domain, line, `Conversation ${index + 1}`)
  }
}
