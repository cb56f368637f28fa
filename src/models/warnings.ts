// Warnings about a reply. They change no score, and the results show them.

import type { Call } from '../core/call.ts'
import { LARGER_CONTEXT } from './error-messages.ts'
import type { CallContext, ChatRequest } from './model.ts'
import { reasoningTokensOf } from './tokens.ts'
import type { ParsedReply } from './wire/protocol.ts'

/** No server's window is smaller, so a shorter prompt was not cut. */
const SMALLEST_WINDOW = 1024

/** Twice what prose takes. */
const IMPLAUSIBLE_BYTES_PER_TOKEN = 8

/** More than an empty reply takes, and fewer than the shortest tool call. */
const MIN_SWALLOWED_TOKENS = 8

interface SentPrompt {
  textBytes: number
  cap: number | undefined
  previous: Call | undefined
}

/** The call whose prompt this request extends. After a user's message there is none: templates then drop old reasoning. */
export function previousCallOf(id: string, { messages }: ChatRequest, { meter, role }: CallContext): Call | undefined {
  if (role !== 'agent' || messages.at(-1)?.role !== 'tool') return undefined
  return meter.calls.findLast((call) => call.model === id && call.role === role && call.status === 'ok')
}

function seemsTruncated(inputTokens: number, { textBytes, previous }: SentPrompt): boolean {
  const fewest = textBytes / IMPLAUSIBLE_BYTES_PER_TOKEN
  if (inputTokens > 0 && fewest > SMALLEST_WINDOW && inputTokens < fewest) return true
  const before = previous?.costSource === 'estimate' ? 0 : (previous?.usage?.inputTokens ?? 0)
  return inputTokens >= SMALLEST_WINDOW && textBytes > inputTokens && inputTokens <= before
}

/** Ollama drops a tool call that it cannot match to a tool, and sends an empty reply that still counts its tokens. */
export function swallowedTokens({ tools }: ChatRequest, { choices: [choice], usage }: ParsedReply): number {
  if (!tools?.length || !usage || choice?.finishReason !== 'stop') return 0
  if (choice.message.content?.trim() || choice.message.refusal) return 0
  const missing = usage.outputTokens - reasoningTokensOf(choice.message, usage)
  return missing >= MIN_SWALLOWED_TOKENS ? missing : 0
}

/** The texts name no figures, so that the results can show each once. */
export function warningsOf(id: string, { usage, choices, repairs }: ParsedReply, asked: SentPrompt): string[] {
  const warnings: string[] = []
  if (usage && seemsTruncated(usage.inputTokens, asked)) {
    warnings.push(
      `"${id}" counted fewer prompt tokens than were sent, so its server may have cut the prompt. ${LARGER_CONTEXT}`,
    )
  }
  if (usage && asked.cap && choices[0]?.finishReason === 'length' && usage.outputTokens < asked.cap * 0.9) {
    warnings.push(`"${id}" was cut off before its output cap, so its context window may be full. ${LARGER_CONTEXT}`)
  }
  if (repairs.has('call_in_content')) {
    warnings.push(
      `"${id}" left tool calls in its text, from where they were lifted. Check its server's tool call parser: ` +
        '--jinja for llama.cpp, --tool-call-parser for vLLM.',
    )
  }
  return warnings
}
