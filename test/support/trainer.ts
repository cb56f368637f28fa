// A server that is ready for a trainer: the library suite, a few questions, and scripted experts.
import { library } from '../suites/modules.ts'
import { startRostrum } from './server.ts'
import { callTool, say, startStandIn } from './stand-in.ts'

export const CAPITALS = { France: 'Paris', Italy: 'Rome', Japan: 'Tokyo', Spain: 'Madrid' }

export const PRICES = { 'scripted-small': { input: 1, output: 2 }, 'scripted-large': { input: 10, output: 20 } }

/** An expert lends Emma if it is handed a turn with tools, and else names the capital that it is asked for. */
export function expertly({ messages, tools }) {
  if (tools) return callTool('lend', { id: 'b1' })
  const asked = Object.entries(CAPITALS).find(([country]) => messages.at(-1).content.includes(country))
  return say(asked ? `Answer: ${asked[1]}` : 'I do not know.')
}

export async function startForTrainers(answer = expertly) {
  const [rostrum, standIn] = await Promise.all([startRostrum(), startStandIn(answer)])
  const questions = Object.entries(CAPITALS).map(([id, answer]) => ({
    id,
    question: `What is the capital of ${id}?`,
    answer,
  }))
  await rostrum.call('POST', '/v1/suites', { id: 'library', source: library() })
  await rostrum.call('POST', '/v1/suites', { id: 'capitals', questions })
  for (const [id, price] of Object.entries(PRICES)) {
    await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price, card: 'Knows capitals.' })
  }
  return {
    rostrum,
    standIn,
    open: (body, options = {}) => rostrum.call('POST', '/v1/episodes', body, options),
    step: (id, message, options = {}) => rostrum.call('POST', `/v1/episodes/${id}/step`, { message }, options),
    async stop() {
      standIn.close()
      await rostrum.stop()
    },
  }
}
