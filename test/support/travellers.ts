// Scripted stand-ins for the hard travel suite, which fail chosen tasks by making their tempting mistakes.
import { viaggiSuites } from '../../src/suites/viaggi/viaggi-suite.ts'
import { play } from './stand-in.ts'

/** For each stand-in, its price for a million input tokens, and how often it fails each task. */
export const TRAVELLERS: Record<string, { input: number; fails: Record<string, number> }> = {
  'stand-in/reasoner': { input: 10, fails: {} },
  'stand-in/large': { input: 3, fails: {} },
  'stand-in/medium': { input: 1.2, fails: {} },
  'stand-in/small': { input: 0.4, fails: {} },
  'stand-in/open': { input: 0.7, fails: { L5: 1 } },
  'stand-in/fast': { input: 0.2, fails: { L5: 1 } },
  'stand-in/tiny': { input: 0.08, fails: { L5: 2 } },
  'stand-in/local': { input: 0, fails: { L2: 1, L3: 2, L4: 1, L5: 2 } },
}

/** An answer for `startStandIn`. Run it with one episode of each model at a time. */
export async function travellers() {
  const suite = viaggiSuites.find(({ id }) => id === 'viaggi-long')
  const scripts = new Map()
  for (const { id, prompt } of suite.tasks) {
    const environment = await suite.open({ task: id, episode: id })
    scripts.set(prompt, { id, ...(await environment.scripts()) })
  }
  const tries = new Map<string, number>()
  return (body) => {
    const { id, solution, mistake } = scripts.get(body.messages[1].content)
    const key = `${body.model} ${id}`
    if (body.messages.length === 2) tries.set(key, (tries.get(key) ?? 0) + 1)
    const { calls, reply } = tries.get(key) <= (TRAVELLERS[body.model]?.fails[id] ?? 0) ? mistake : solution
    return play(
      body,
      calls.map((call) => [call.name, call.arguments]),
      reply,
    )
  }
}

/** Evaluates the eight stand-ins twice: 96 episodes, of which ten fail. */
export async function evaluateTravellers(rostrum, baseUrl: string, fields = {}) {
  for (const [id, { input }] of Object.entries(TRAVELLERS)) {
    await rostrum.call('POST', '/v1/models', { id, baseUrl, price: { input, output: input * 4 }, maxConcurrency: 1 })
  }
  return rostrum.evaluate({ suite: 'viaggi-long', models: Object.keys(TRAVELLERS), ...fields })
}
