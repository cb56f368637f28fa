import { Agent, run, tool } from '@openai/agents'
import { z } from 'zod'

const [model, mode] = process.argv.slice(2)
const weather = tool({
  name: 'weather',
  description: 'The weather in a city.',
  parameters: z.object({ city: z.string() }),
  execute: ({ city }) => `sunny in ${city}`,
})
const agent = new Agent({ name: 'Forecaster', instructions: 'Be brief.', model, tools: [weather] })
const result = await run(agent, 'How is the weather?', { stream: mode === 'stream' })
if (mode === 'stream') for await (const _event of result);
console.log(result.finalOutput)
