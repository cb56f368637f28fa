import type { Call } from '../../../src/core/call.ts'
import type { Message } from '../../../src/core/messages.ts'
import { count } from '../../components/format.ts'
import { type Content, type Html, html } from '../../components/html.ts'

const speakers: Record<Message['role'], string> = {
  system: 'System',
  developer: 'System',
  user: 'User',
  assistant: 'Model',
  tool: 'Tool',
  function: 'Tool',
}

export const transcript = {
  title: (model: string, task: string, status: string) => `${model} on ${task}: ${status}`,
  description: (report: string) => `A transcript from ${report}.`,
  heading: (model: Html, task: string) => html`${model} on ${task}`,
  turns: (turns: number) => count(turns, 'turn'),
  passed: 'Passed.',
  failed: 'Failed.',
  failedAs: (kind: string) => `Failed: ${kind}.`,
  error: 'Error, which counts in no score.',
  tries: 'This model’s tries at this task:',
  episode: (id: Html) => html`Episode ${id}`,
  missingTitle: 'No such transcript',
  missing: 'This report shares no transcripts, or has none by that id.',

  conversation: 'Conversation',
  speakers,
  usersTool: 'User’s tool',
  unseen: 'unseen by the model',
  show: (characters: number) => `Show ${count(characters, 'character')}`,
  refused: (problem: Content) => html`Refused: ${problem}`,
  reasoning: 'Reasoning',
  empty: 'An empty message.',
  offeredTools: (tools: number) => `The ${count(tools, 'tool')} that it was offered`,

  graded: 'What was graded',
  expected: 'Expected',
  actual: 'Actual',
  noRecords: 'No records.',
  noRecordsEitherWay: 'The task called for no record, and the model left none.',
  untold: (facts: number): string =>
    facts === 1 ? 'A reply had to say this, and none did:' : 'A reply had to say each of these, and none did:',
  programOutput: 'The end of the program’s output',

  step: 'Step',
  inputTokens: 'Input tokens',
  cachedTokens: 'Cached',
  outputTokens: 'Output tokens',
  latency: 'Latency',
  remarks: 'Remarks',
  callStatus: (status: Exclude<Call['status'], 'ok'>): string => status,
  estimatedCost: 'estimated cost',
  decisions: 'Decisions',
  by: 'By',
  chose: 'Chose',
  why: 'Why',
}
