import Anthropic from '@anthropic-ai/sdk'
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod'
import { z } from 'zod'

const [model, mode] = process.argv.slice(2)
const weather = betaZodTool({
  name: 'weather',
  description: 'The weather in a city.',
  inputSchema: z.object({ city: z.string() }),
  run: ({ city }) => `sunny in ${city}`,
})
const message = await new Anthropic().beta.messages.toolRunner({
  model,
  max_tokens: 1000,
  stream: mode === 'stream',
  messages: [{ role: 'user', content: 'How is the weather?' }],
  tools: [weather],
})
console.log(message.content.at(-1).text)
