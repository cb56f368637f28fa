import { z } from 'zod'
import type { Trace } from '../../core/episode-result.ts'
import { quote } from '../../core/errors.ts'
import { type Message, textOf } from '../../core/messages.ts'
import type { Judge } from '../suite.ts'
import { laxBool } from './python/pydantic.ts'
import { listOrEmpty } from './schema-fields.ts'
import { loadsArguments } from './task-state.ts'

/** A verdict on one assertion in natural language. */
export interface AssertionVerdict {
  claim: string
  met: boolean
  reasoning?: string | null | undefined
}

const INSTRUCTIONS = `You review a conversation between a support agent (the assistant) and a customer (the user).
You are given outcomes that the conversation should have had. Decide for each one, on its own, whether it did.
Answer with JSON alone, with one entry for each outcome:
{"results": [{"expectedOutcome": "the outcome, as given", "reasoning": "why, in brief", "metExpectation": true or false}]}`

/** A quirk of the original: a judge that returns no results passes the episode. */
const answerSchema = z.object({
  results: listOrEmpty(
    z.object({ expectedOutcome: z.string().nullish(), reasoning: z.string().nullish(), metExpectation: laxBool }),
  ),
})

/** Both sides' messages in the order they happened. */
function interleave({ messages, asides }: Trace): Message[] {
  const before = (index: number): Message[] =>
    asides.filter(({ after }) => after === index).flatMap((aside) => aside.messages)
  return [...messages.flatMap((message, index) => [...before(index), message]), ...before(messages.length)]
}

function transcript(trace: Trace): string {
  const spoken = interleave(trace).filter(({ role }) => role !== 'system')
  return spoken.map((message) => `${message.role}: ${message.content == null ? 'None' : textOf(message)}`).join('\n')
}

/** Throws when the judge's answer cannot be read, which makes the episode an error and not a failure. */
export async function judgeAssertions(judge: Judge, claims: string[], trace: Trace): Promise<AssertionVerdict[]> {
  const question = `Conversation:\n${transcript(trace)}\n\nExpected outcomes:\n${JSON.stringify(claims, null, 1)}`
  const { message, model } = await judge({
    messages: [
      { role: 'system', content: INSTRUCTIONS },
      { role: 'user', content: question },
    ],
    temperature: 0,
  })
  const text = textOf(message)
  const answer = answerSchema.safeParse(loadsArguments(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1)))
  if (!answer.success) {
    const problem = `The judge "${model}" did not answer with the JSON it was asked for: ${quote(text)}.`
    throw new Error(`${problem} Try a stronger judge.`)
  }
  return answer.data.results.map(({ expectedOutcome, reasoning, metExpectation }, index) => ({
    claim: expectedOutcome ?? claims[index] ?? '',
    met: metExpectation,
    reasoning,
  }))
}
