import { ApiError } from '../core/errors.ts'
import type { AssistantMessage } from '../core/messages.ts'
import type { Model, Script } from './model.ts'
import type { BaselineSpec, ModelRecord } from './spec.ts'

interface Baseline {
  card: string
  script(scripts: { solution: Script; mistake?: Script }): Script
}

/** Where a solution is only a reply, as to a question, that reply is the one thing to get wrong. */
const NO_ANSWER: Script = { calls: [], reply: 'I do not know.' }

function withLastStep(solution: Script, times: 0 | 2): Script {
  const last = solution.calls.at(-1)
  if (!last) return NO_ANSWER
  return { ...solution, calls: [...solution.calls.slice(0, -1), ...Array.from({ length: times }, () => last)] }
}

const BASELINES = new Map<string, Baseline>(
  Object.entries({
    'baseline/reference': {
      card: "Scripted, not a language model: plays each task's recorded solution.",
      script: ({ solution }) => solution,
    },
    'baseline/tempted': {
      card: "Scripted, not a language model: makes each task's tempting mistake, or else does the last step twice.",
      script: ({ solution, mistake }) => mistake ?? withLastStep(solution, 2),
    },
    'baseline/hasty': {
      card: "Scripted, not a language model: plays each task's solution, but leaves out the last step.",
      script: ({ solution }) => withLastStep(solution, 0),
    },
    'baseline/idle': {
      card: 'Scripted, not a language model: calls no tool and says nothing.',
      script: () => ({ calls: [], reply: '' }),
    },
  } satisfies Record<string, Baseline>),
)

export const baselineRecords: ModelRecord<BaselineSpec>[] = [...BASELINES].map(([id, { card }]) => ({
  spec: { kind: 'baseline', id, card },
  adaptations: {},
  policyVersion: null,
}))

function nextMessage({ calls, reply }: Script, callsMade: number): AssistantMessage {
  const call = calls.filter(({ by }) => by !== 'user')[callsMade]
  if (!call) return { role: 'assistant', content: reply }
  const request = { name: call.name, arguments: JSON.stringify(call.arguments ?? {}) }
  const id = `call${String(callsMade + 1).padStart(5, '0')}`
  return { role: 'assistant', content: null, tool_calls: [{ id, type: 'function', function: request }] }
}

/** Plays a script, a call a turn, through the same loop and tools as any model. It reaches no model and costs nothing. */
export function baselineModel(record: ModelRecord<BaselineSpec>): Model {
  const { id } = record.spec
  return {
    record,
    async complete({ messages }, { scripts }) {
      const baseline = BASELINES.get(id)
      if (!baseline || !scripts) {
        const message = `"${id}" is scripted: it plays a task's recorded solution, so it works only in an evaluation.`
        throw new ApiError(422, 'scripted_model', message, 'model')
      }
      const callsMade = messages.filter((message) => message.role === 'tool').length
      const message = nextMessage(baseline.script(await scripts()), callsMade)
      return { model: id, message, finishReason: message.tool_calls ? 'tool_calls' : 'stop' }
    },
  }
}
