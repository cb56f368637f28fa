// Races of 8 random models on real models' recorded outcomes and costs. No model is called.
// All draws go through the function that the server decides by, and the first RACE_SERVER_DRAWS through a server too.

import { isDeepStrictEqual } from 'node:util'
import { seededRandom, shuffled } from '../src/core/random.ts'
import { type Interval, mean, quantile, rateInterval, sum } from '../src/scoring/statistics.ts'
import { fullRunOn, type OutcomeRow, questionsFor, raceOn, replyWith, rowAskedIn } from '../test/support/races.ts'
import { readRows } from '../test/support/routing-data.ts'
import { startRostrum } from '../test/support/server.ts'
import { sharedPath } from '../test/support/shared.ts'
import { startStandIn } from '../test/support/stand-in.ts'
import { timed, verdict } from './verdict.ts'

const DRAWS = 200
const SERVER_DRAWS = Number(process.env.RACE_SERVER_DRAWS ?? 10)
const MODELS = 8
const RESAMPLES = 2000

interface Draw extends ReturnType<typeof raceOn> {
  seed: number
  models: string[]
  full: ReturnType<typeof fullRunOn>
}

const percent = (share: number): string => `${(share * 100).toFixed(1)}%`
const shown = (share: number, interval: Interval): string => `${percent(share)} [${interval.map(percent).join(', ')}]`

/** The o1 models' hidden reasoning was not recorded, so their costs are too low. */
function modelsOf(rows: OutcomeRow[]): string[] {
  const isComplete = (model: string): boolean => rows.every(({ outcomes }) => outcomes[model])
  return Object.keys(rows[0].outcomes).filter((model) => isComplete(model) && !/\bo1\b/.test(model))
}

function drawRaces(rows: OutcomeRow[]): Draw[] {
  const pool = modelsOf(rows)
  return Array.from({ length: DRAWS }, (_, seed) => {
    const models = shuffled(pool, seededRandom(seed)).slice(0, MODELS)
    return { seed, models, full: fullRunOn(rows, models), ...raceOn(rows, models, seed) }
  })
}

/** The mean, with a bootstrap interval. */
function meanOf(values: number[]): string {
  const random = seededRandom(0)
  const resample = (): number => mean(values.map(() => values[Math.floor(random() * values.length)]))
  const means = Float64Array.from({ length: RESAMPLES }, resample).sort()
  return shown(mean(values), [quantile(means, 0.025), quantile(means, 0.975)])
}

function report(name: string, rows: OutcomeRow[], hasTargets = false): Draw[] {
  const draws = drawRaces(rows)
  const shares = draws.map(({ spentUsd, full }) => spentUsd / full.spentUsd)
  const hits = draws.map(({ race, full }) => Number(race.winner === full.within[0]))
  const outside = draws.filter(({ race, full }) => !full.within.includes(race.winner)).length
  const errors = draws.map(({ race }, index) => Math.abs(1 - race.savedShare - shares[index]))
  const label = `${name}, ${rows.length} tasks, ${MODELS} of ${modelsOf(rows).length} models`
  const [spend, same] = [meanOf(shares), shown(mean(hits), rateInterval(hits, DRAWS))]
  if (hasTargets) {
    verdict(`${label}, share of the full spend`, spend, 'at most 55%', mean(shares) <= 0.55)
    verdict(`${label}, the full run's answer`, same, 'at least 97%', mean(hits) >= 0.97)
  } else console.log(`        ${label}: ${spend} of the full spend, and its answer in ${same}`)
  const offBy = (mean(errors) * 100).toFixed(1)
  console.log(
    `          ${DRAWS - sum(hits)} other winners, ${outside} outside the margin. savedShare is off by ${offBy} points`,
  )
  return draws
}

async function checkOnServer(rows: OutcomeRow[], draws: Draw[]): Promise<void> {
  const rostrum = await startRostrum()
  const standIn = await startStandIn((body) => replyWith(rowAskedIn(rows, body).outcomes[body.model]), {
    record: false,
  })
  try {
    const price = { input: 1, output: 1 }
    for (const id of modelsOf(rows)) await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price })
    await rostrum.call('POST', '/v1/suites', { id: 'recorded', questions: questionsFor(rows) })
    const { value: agreed, ms } = await timed(async () => {
      let count = 0
      for (const { seed, models, race, spentUsd } of draws) {
        const served = await rostrum.evaluate({ suite: 'recorded', models, seed, race: { within: 0.02 } })
        if (isDeepStrictEqual(served.race, race) && Math.abs(served.costUsd - spentUsd) < 1e-6) count += 1
      }
      return count
    })
    const figure = `${agreed} of ${draws.length}, in ${Math.round(ms / 1000)} s`
    verdict(
      'Through the API, with the same result and the same spend in the ledger',
      figure,
      'all',
      agreed === draws.length,
    )
  } finally {
    standIn.close()
    await rostrum.stop()
  }
}

const folder = sharedPath('cascades')
if (folder) {
  const read = (set: string, group: string, splits = ['train', 'dev']): OutcomeRow[] =>
    splits.flatMap((split) => readRows(folder, `${set}.${split}`)).filter((row) => row.group === group)
  const sweBench = read('openhands', 'swe-bench')
  const draws = report('swe-bench', sweBench, true)
  report('swe-bench, dev alone', read('openhands', 'swe-bench', ['dev']))
  for (const group of ['crux', 'math-l5', 'gsm']) report(`zeroeval ${group}`, read('zeroeval', group))
  await checkOnServer(sweBench, draws.slice(0, SERVER_DRAWS))
} else console.log('Skipped: set ROSTRUM_TEST_DATA to a folder with cascades/.')
