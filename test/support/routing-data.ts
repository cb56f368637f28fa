// Routing figures on public outcomes of real models, measured through the API. No model is called.
import { readFileSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import { gunzipSync } from 'node:zlib'
import { seededRandom } from '../../src/core/random.ts'
import { gainOverMix, type Point, topScore } from '../../src/scoring/frontier.ts'
import { mean, quantile } from '../../src/scoring/statistics.ts'

const RESAMPLES = 500

export function readRows(folder: string, name: string) {
  const lines = gunzipSync(readFileSync(`${folder}/${name}.jsonl.gz`))
    .toString()
    .trim()
    .split('\n')
  return lines.map((line) => JSON.parse(line))
}

/** Registers the table's models at an address that is never called, and trains a router on it. */
export async function trainOn(rostrum, id: string, rows, priceOf) {
  const models = Object.keys(rows[0].outcomes)
  for (const model of models) {
    await rostrum.request('DELETE', `/v1/models/${encodeURIComponent(model)}`)
    await rostrum.call('POST', '/v1/models', { id: model, baseUrl: `${rostrum.url}/unused`, price: priceOf(model) })
  }
  await rostrum.call('POST', '/v1/models', { id, kind: 'router', models })
  const job = await rostrum.call('POST', `/v1/models/${id}/train`, { outcomes: rows })
  const { result, error } = await rostrum.job(job.id)
  if (error) throw new Error(error)
  return result
}

/** Each question's outcome under each weight on cost, from 0 to 1, and with each model alone. */
export async function sweep(rostrum, model: string, rows, steps: number, costOf) {
  const prompts = rows.map(({ prompt }) => prompt)
  const outcomeOf = (row, id): Point => ({ score: Number(row.outcomes[id].correct), cost: costOf(row, id) })
  const routed: Point[][] = []
  for (let step = 0; step <= steps; step++) {
    const preferences = { outcome: 1 - step / steps, cost: step / steps }
    const { data } = await rostrum.call('POST', '/v1/route', { model, prompts, preferences })
    routed.push(rows.map((row, index) => outcomeOf(row, data[index].model)))
  }
  const singles = Object.keys(rows[0].outcomes).map((id) => rows.map((row) => outcomeOf(row, id)))
  return { routed, singles }
}

/** The figures of a sweep, over all its questions or a resample of them. */
export function figuresOf({ routed, singles }, questions = [...routed[0].keys()]) {
  const average = (outcomes: Point[]): Point => ({
    score: mean(questions.map((index) => outcomes[index].score)),
    cost: mean(questions.map((index) => outcomes[index].cost)),
  })
  const [points, alone] = [routed.map(average), singles.map(average)]
  const best = alone.find(({ score }) => score === topScore(alone))
  const gain = gainOverMix(points, alone)
  return {
    gain,
    costBlind: points[0].score,
    rises: points.filter(({ cost }, index) => cost > points[index - 1]?.cost).length,
    // With two models at fixed costs, spend is the share of strong calls, and their random mix recovers half the gap.
    apgr: 0.5 + gain / (best.score - Math.min(...alone.map(({ score }) => score))),
  }
}

/** A 95% bootstrap interval over questions, for any of the figures by name. */
export async function intervalsOf(swept) {
  const random = seededRandom(0)
  const { length } = swept.routed[0]
  const resample = () => Array.from({ length }, () => Math.floor(random() * length))
  const samples = []
  // A loop that never yields would miss the server closing an idle connection, and the next request would fail on it.
  while (samples.length < RESAMPLES) samples.push(await setImmediate(figuresOf(swept, resample())))
  return (name: string) => {
    const sorted = Float64Array.from(samples, (sample) => sample[name]).sort()
    return [quantile(sorted, 0.025), quantile(sorted, 0.975)]
  }
}

/** A price list in proportion to what each model cost in the table. */
export function pricesBySpend(rows) {
  return (model: string) => {
    const rate = 2000 * mean(rows.map(({ outcomes }) => outcomes[model].costUsd))
    return { input: rate, output: rate }
  }
}

export const isStrong = (model: string) => model.startsWith('gpt-4')
export const strongAndWeak = (model: string) =>
  isStrong(model) ? { input: 10, output: 30 } : { input: 0.6, output: 0.6 }
