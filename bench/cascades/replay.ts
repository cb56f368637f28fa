// Scripted models that replay recorded answers, so that a trained model can be scored through the proxy.

import { seededRandom } from '../../src/core/random.ts'
import { mean, quantile, sum } from '../../src/scoring/statistics.ts'
import { startRostrum } from '../../test/support/server.ts'
import { say, startStandIn } from '../../test/support/stand-in.ts'

const RESAMPLES = 2000

/** In JSON, an answer is compared exactly. As text, a recorded string has lost its quotes, and is read as words or a number. */
const FORMS = {
  json: (answer: string): string => JSON.stringify({ answer }),
  text: (answer: string): string => `Answer: ${answer}`,
}
type Form = keyof typeof FORMS

export interface Outcome {
  correct: boolean
  costUsd: number
  answer?: string | null
  verified?: boolean
}

export interface Row {
  id: string
  group: string
  prompt: string
  outcomes: Record<string, Outcome>
}

/** What the trained model returned on a row, and the recorded cost of every call that it made. */
export interface Played extends Pick<Outcome, 'correct' | 'costUsd'> {
  row: Row
}

/** The o1 models are left out, since their hidden reasoning is not in their recorded cost. */
export function modelsOf(rows: Row[]): string[] {
  return Object.keys(rows[0].outcomes).filter(
    (id) => !id.startsWith('o1') && rows.every(({ outcomes }) => outcomes[id]),
  )
}

function toTable(rows: Row[], models: string[]): object[] {
  return rows.map(({ id, prompt, outcomes }) => {
    const own = models.map((model) => {
      const { correct, costUsd, answer, verified } = outcomes[model]
      return [model, { correct, costUsd, answer, verified }]
    })
    return { id, prompt, outcomes: Object.fromEntries(own) }
  })
}

export async function startReplay() {
  // One row is played at a time, so the server is sent nothing but its prompt.
  let current: Played
  let form: Form = 'json'
  const standIn = await startStandIn(
    ({ model }) => {
      const { answer = 'Done.', costUsd } = current.row.outcomes[model]
      current.costUsd += costUsd
      // At the price that they are registered with, a token is a millionth of a dollar.
      const usage = { prompt_tokens: Math.max(1, Math.round(costUsd * 1e6) - 1), completion_tokens: 1 }
      if (answer === null) return { message: say('Let me think'), finish_reason: 'length', usage }
      return { message: say(FORMS[form](answer)), usage }
    },
    { record: false },
  )
  const rostrum = await startRostrum()
  const chatKey = await rostrum.call('POST', '/v1/keys', { name: 'chat', scopes: ['chat'] })
  let trained = 0

  /** Returns the new model's id, and its version's summary. */
  async function train(rows: Row[], models: string[], spec: object, body: object = {}) {
    for (const id of models) {
      await rostrum.request('POST', '/v1/models', { id, baseUrl: standIn.url, price: { input: 1, output: 1 } })
    }
    const id = `trained-${++trained}`
    await rostrum.call('POST', '/v1/models', { id, models, ...spec })
    const job = await rostrum.call('POST', `/v1/models/${id}/train`, { outcomes: toTable(rows, models), ...body })
    const { result, error } = await rostrum.job(job.id)
    if (error) throw new Error(error)
    return { id, ...result }
  }

  /** It is also the application of a cascade that verifies: it tries again for as long as the recorded check rejects. */
  async function playRow(model: string, row: Row, more: object = {}): Promise<Played> {
    current = { row, correct: false, costUsd: 0 }
    const request = { model, messages: [{ role: 'user', content: row.prompt }] }
    for (let attempt = 1; ; attempt++) {
      const options = { headers: { 'x-rostrum-attempt': String(attempt), ...more } }
      const { status, body, headers } = await rostrum.request('POST', '/v1/chat/completions', request, options)
      if (status !== 200) throw new Error(JSON.stringify(body))
      const { correct, verified } = row.outcomes[body.model]
      if (verified || !Number(headers.get('x-rostrum-attempts-left'))) return { ...current, correct }
    }
  }

  async function play(model: string, rows: Row[], replyAs: Form = 'json'): Promise<Played[]> {
    form = replyAs
    const played: Played[] = []
    for (const row of rows) played.push(await playRow(model, row))
    return played
  }

  async function stop(): Promise<void> {
    standIn.close()
    await rostrum.stop()
  }
  return { rostrum, chatKey, train, playRow, play, stop }
}

/** The difference in score from one model, and the share of its spend, with 95% bootstrap intervals over the rows. */
export function compareWith(model: string, played: Played[]) {
  const differenceOn = (some: Played[]): number =>
    mean(some.map(({ correct, row }) => Number(correct) - Number(row.outcomes[model].correct)))
  const shareOn = (some: Played[]): number =>
    sum(some.map(({ costUsd }) => costUsd)) / sum(some.map(({ row }) => row.outcomes[model].costUsd))
  function shown(measure: typeof shareOn, unit: string): string {
    const random = seededRandom(0)
    const resample = (): Played[] => played.map(() => played[Math.floor(random() * played.length)])
    const sorted = Float64Array.from({ length: RESAMPLES }, () => measure(resample())).sort()
    const [value, low, high] = [measure(played), quantile(sorted, 0.025), quantile(sorted, 0.975)].map((one) =>
      (100 * one).toFixed(1),
    )
    return `${value}${unit} [${low}, ${high}]`
  }
  const text = `${shown(differenceOn, ' points')} at ${shown(shareOn, '%')} of ${model}, on ${played.length} tasks`
  return { difference: differenceOn(played), share: shareOn(played), text }
}
