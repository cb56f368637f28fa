import { anthropic } from '@ai-sdk/anthropic'
import { openai } from '@ai-sdk/openai'
import { generateText, stepCountIs, streamText, tool } from 'ai'
import { z } from 'zod'

const [provider, model, mode] = process.argv.slice(2)
const weather = tool({ inputSchema: z.object({ city: z.string() }), execute: ({ city }) => `sunny in ${city}` })
const result = await (mode === 'stream' ? streamText : generateText)({
  model: { openai, anthropic }[provider](model),
  prompt: 'How is the weather?',
  tools: { weather },
  stopWhen: stepCountIs(5),
})
console.log(await result.text)
