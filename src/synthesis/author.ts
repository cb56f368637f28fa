import type { z } from 'zod'
import { messageOf } from '../core/errors.ts'
import { type Message, textOf } from '../core/messages.ts'
import type { CallContext } from '../models/model.ts'
import { DraftError, type Rejection, type Synthesis } from './draft.ts'
import { background, repairPrompt, SYSTEM } from './prompts.ts'

/** For each piece: the first attempt and its repairs. */
export const MAX_ATTEMPTS = 4

export interface WritingTask<Piece> {
  /** It follows the background that all prompts share. */
  prompt: string
  /** Parses and validates a reply. It throws for whatever the author must fix. */
  accept(reply: string): Promise<Piece> | Piece
}

type AuthorResult<Piece> = { piece: Piece } | { rejection: Rejection; error: DraftError }

/** Asks the author once: for the piece, or to repair its last attempt at it. */
export async function askAuthor<Piece>(
  synthesis: Synthesis,
  context: CallContext,
  { prompt, accept }: WritingTask<Piece>,
  last: Rejection | undefined,
): Promise<AuthorResult<Piece>> {
  const { model, maxOutputTokens } = synthesis.input
  const messages: Message[] = [
    { role: 'system', content: SYSTEM },
    { role: 'user', content: `${background(synthesis)}\n\n${prompt}` },
  ]
  if (last) messages.push({ role: 'assistant', content: last.reply }, { role: 'user', content: repairPrompt(last) })
  const author = await context.host.resolve(model)
  const request = { messages, ...(maxOutputTokens && { max_tokens: maxOutputTokens }) }
  const answer = await author.complete(request, { ...context, role: 'author' })
  // Providers refuse an empty message when it is sent back.
  const reply = textOf(answer.message).trim() || '(nothing)'
  try {
    if (answer.finishReason === 'length') {
      throw new DraftError(`The reply was cut off at ${answer.maxOutputTokens} tokens. Write less.`)
    }
    return { piece: await accept(reply) }
  } catch (error) {
    if (!(error instanceof DraftError)) throw error
    return { error, rejection: { attempts: (last?.attempts ?? 0) + 1, reply, problem: error.message } }
  }
}

/** The fenced blocks of a reply, or all of it if it has none. */
export function blocksIn(reply: string): string[] {
  const blocks = [...reply.matchAll(/^[ \t]*```[\w ]*\r?\n([\s\S]*?)^[ \t]*```/gm)].map(([, code = '']) => code.trim())
  return blocks.length > 0 ? blocks : [reply.replace(/^```\w*|```$/g, '').trim()]
}

export function longestBlock(reply: string): string {
  return blocksIn(reply).reduce((longest, block) => (block.length > longest.length ? block : longest))
}

export function listProblems(problems: string[]): DraftError {
  const more = problems.length > 8 ? ['There are more of these.'] : []
  return new DraftError([...problems.slice(0, 8), ...more].join('\n'))
}

/** The JSON in a reply, ignoring any text around it. */
export function jsonIn<Value>(reply: string, shape: z.ZodType<Value>): Value {
  const block = longestBlock(reply)
  let value: unknown
  try {
    value = JSON.parse(block.slice(block.search(/[{[]/), Math.max(block.lastIndexOf('}'), block.lastIndexOf(']')) + 1))
  } catch (error) {
    throw new DraftError(`It is not valid JSON: ${messageOf(error)}`)
  }
  const parsed = shape.safeParse(value)
  if (parsed.success) return parsed.data
  throw listProblems(parsed.error.issues.map(({ path, message }) => `${path.join('.') || 'The whole'}: ${message}`))
}
