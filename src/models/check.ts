import { z } from 'zod'
import { ApiError, quote } from '../core/errors.ts'
import { fieldsOf, stringOf, tryParseJson } from '../core/json.ts'
import { SWALLOWED_TOKENS } from '../core/messages.ts'
import { sumCosts, toUsd } from '../core/money.ts'
import type { CallContext, ChatRequest, Model, Reply } from './model.ts'

const TOOL = 'get_weather'

const REQUEST: ChatRequest = {
  messages: [{ role: 'user', content: `What is the weather in Lisbon? Use the ${TOOL} tool.` }],
  tools: [
    {
      type: 'function',
      function: {
        name: TOOL,
        description: 'Gives the current weather in a city.',
        parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
      },
    },
  ],
}

export const modelCheckSchema = z.object({
  ok: z.boolean(),
  message: z.string(),
  latencyMs: z.number(),
  costUsd: z.number().nullable(),
  repairs: z.array(z.string()),
})
export type ModelCheck = z.infer<typeof modelCheckSchema>

function problemOf({ message, finishReason, brokenCalls }: Reply): string | undefined {
  const [call] = message.tool_calls ?? []
  if (finishReason === 'length')
    return 'ran out of output tokens before it finished a tool call. Raise max_tokens in its params.'
  if (message[SWALLOWED_TOKENS]) {
    return "wrote something that came as an empty reply: its server probably swallowed a broken tool call. Check the model's template."
  }
  if (!call) {
    return (
      `answered ${quote(message.content)} and called no tool. Use a model trained for tool calls, and start ` +
      'llama.cpp with --jinja, or vLLM with --enable-auto-tool-choice and a --tool-call-parser.'
    )
  }
  const broken = brokenCalls?.[call.id]
  if (broken) return `wrote a broken tool call, ${quote(broken.written)}. ${broken.problem}`
  if (call.function.name !== TOOL) return `called ${quote(call.function.name)}, though the only tool was "${TOOL}".`
  const { city } = fieldsOf(tryParseJson(call.function.arguments))
  return stringOf(city) ? undefined : `called the tool with ${quote(call.function.arguments)}, which names no city.`
}

async function runCheck(model: Model, context: CallContext): Promise<Pick<ModelCheck, 'ok' | 'message'>> {
  try {
    const reply = await model.complete(REQUEST, context)
    const fault = problemOf(reply)
    const message = [`"${model.record.spec.id}" ${fault ?? 'made a correct tool call.'}`, ...(reply.warnings ?? [])]
    return { ok: !fault, message: message.join(' ') }
  } catch (error) {
    if (error instanceof ApiError) return { ok: false, message: error.message }
    throw error
  }
}

/** Asks a model for one tool call, and says what is wrong if anything is. */
export async function checkModel(model: Model, context: CallContext): Promise<ModelCheck> {
  const before = context.meter.calls.length
  const verdict = await runCheck(model, context)
  const calls = context.meter.calls.slice(before)
  return {
    ...verdict,
    latencyMs: calls.reduce((sum, call) => sum + call.latencyMs, 0),
    costUsd: toUsd(sumCosts(calls.map((call) => call.cost))),
    repairs: [...new Set(calls.flatMap((call) => call.repairs))],
  }
}
