import type { startRostrum } from '../../test/support/server.ts'
import type { Endpoint } from './endpoint.ts'

type Rostrum = Awaited<ReturnType<typeof startRostrum>>

export const TURNS = 3

export async function registerModels(rostrum: Rostrum, endpoint: Endpoint): Promise<void> {
  for (const id of ['instant', 'slow']) {
    await rostrum.call('POST', '/v1/models', {
      id,
      baseUrl: endpoint.url,
      apiKey: 'bench',
      price: { input: 1, output: 4 },
    })
  }
}

/** Runs three-turn episodes under a budget, following them as the command line does. Gives the seconds from the request to the end. */
export async function timeEvaluation(
  rostrum: Rostrum,
  model: string,
  episodes: number,
  concurrency: number,
): Promise<{ id: string; seconds: number }> {
  const start = Date.now()
  const request = {
    suite: 'viaggi-long',
    tasks: ['L3'],
    models: [model],
    repetitions: episodes,
    concurrency,
    budgetUsd: 10_000,
  }
  const { id } = await rostrum.call('POST', '/v1/evaluations', request)
  let events = ''
  while (!events.includes('event: end')) events = await rostrum.call('GET', `/v1/evaluations/${id}/events`)
  const { leaderboard, finishedAt } = await rostrum.call('GET', `/v1/evaluations/${id}`)
  const [{ mean, graded }] = leaderboard
  if (mean !== 1 || graded !== episodes) throw new Error(`Only ${graded} episodes were graded, with a mean of ${mean}.`)
  return { id, seconds: (Date.parse(finishedAt) - start) / 1000 }
}
