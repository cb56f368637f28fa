// What training saves on real models' recorded results. It sees only `train`, and `dev` then goes through the proxy.

import { hashSeed, seededRandom } from '../src/core/random.ts'
import { describeSaving } from '../src/scoring/savings/wording.ts'
import { mean } from '../src/scoring/statistics.ts'
import { readRows } from '../test/support/routing-data.ts'
import { sharedPath } from '../test/support/shared.ts'
import { compareWith, modelsOf, type Played, type Row, startReplay } from './cascades/replay.ts'
import { simulateClaims } from './cascades/simulate.ts'
import { verdict } from './verdict.ts'

type Replay = Awaited<ReturnType<typeof startReplay>>
type Splits = [train: Row[], dev: Row[]]

const readSplits = (folder: string, name: string): Splits => [
  readRows(folder, `${name}.train`),
  readRows(folder, `${name}.dev`),
]
const inGroup = (splits: Splits, name: string): Splits =>
  splits.map((rows) => rows.filter(({ group }) => group === name)) as Splits

/** Also compares with the model that turns out best on dev, where that is another. */
async function measure(replay: Replay, title: string, [train, dev]: Splits, spec: object, body: object = {}) {
  const models = modelsOf([...train, ...dev])
  const { id, saving } = await replay.train(train, models, spec, body)
  console.log(`\n${title}, ${models.length} models. ${describeSaving(saving)}`)
  const played: Played[] = await replay.play(id, dev)
  const scoreOf = (model: string): number => mean(dev.map(({ outcomes }) => Number(outcomes[model].correct)))
  const [bestOnDev] = models.toSorted((a, b) => scoreOf(b) - scoreOf(a))
  if (scoreOf(bestOnDev) > scoreOf(saving.best.model)) {
    console.log(`        Beside the best on dev: ${compareWith(bestOnDev, played).text}`)
  }
  return { id, saving, played, ...compareWith(saving.best.model, played) }
}

function holdTo(maxShare: number, label: string, { difference, share, text }: ReturnType<typeof compareWith>): void {
  verdict(label, text, `within 1 point at ${100 * maxShare}% or less`, difference >= -0.01 && share <= maxShare)
}

async function zeroeval(replay: Replay, folder: string): Promise<void> {
  const splits = readSplits(folder, 'zeroeval')
  const groups = [...new Set(splits[0].map(({ group }) => group))]
  const trainings = {
    'a cascade': [{ kind: 'cascade' }, {}],
    'the automatic choice': [{ kind: 'router' }, { kind: 'auto' }],
  }
  for (const [name, [spec, body]] of Object.entries(trainings)) {
    const result = await measure(replay, `ZeroEval, ${name}`, splits, spec, body)
    holdTo(0.45, `ZeroEval, ${name}`, result)
    const asText = await replay.play(result.id, splits[1], 'text')
    console.log(`        With answers as bare text: ${compareWith(result.saving.best.model, asText).text}`)
    for (const group of groups) {
      const played = result.played.filter(({ row }) => row.group === group)
      console.log(`        Of those, ${group}: ${compareWith(result.saving.best.model, played).text}`)
    }
  }
  for (const group of groups) {
    const { text } = await measure(replay, `A cascade for ${group} alone`, inGroup(splits, group), { kind: 'cascade' })
    console.log(`        On dev: ${text}`)
  }
}

/** On some tasks it accepts every result and on some it rejects every one, as weak and broken tests do. Else it is right. */
function withSimulatedCheck(rows: Row[], acceptsAll: number, rejectsAll: number): Row[] {
  return rows.map((row) => {
    const draw = seededRandom(hashSeed(row.id))()
    const verdictOn = (correct: boolean): boolean => draw < acceptsAll || (draw >= acceptsAll + rejectsAll && correct)
    const checked = Object.entries(row.outcomes).map(([id, one]) => [id, { ...one, verified: verdictOn(one.correct) }])
    return { ...row, outcomes: Object.fromEntries(checked) }
  })
}

async function sweBench(replay: Replay, folder: string): Promise<void> {
  const splits = inGroup(readSplits(folder, 'openhands'), 'swe-bench')
  for (const [acceptsAll, rejectsAll] of [
    [0, 0],
    [0.1, 0.05],
    [0.3, 0.1],
  ]) {
    const check = acceptsAll
      ? `check that accepts all on ${100 * acceptsAll}% and rejects all on ${100 * rejectsAll}%`
      : 'perfect check'
    const label = `SWE-bench, SIMULATED ${check}`
    const checked = splits.map((rows) => withSimulatedCheck(rows, acceptsAll, rejectsAll)) as Splits
    const result = await measure(replay, label, checked, { kind: 'cascade', accept: 'verify' })
    if (acceptsAll === 0) holdTo(0.4, label, result)
    else verdict(label, result.text, 'no saving claimed', result.saving.chosen === null)
  }
}

simulateClaims()

const folder = sharedPath('cascades')
if (folder) {
  const replay = await startReplay()
  try {
    await zeroeval(replay, folder)
    await sweBench(replay, folder)
  } finally {
    await replay.stop()
  }
} else {
  console.log('Skipped the recorded results: set ROSTRUM_TEST_DATA to a folder with cascades/.')
}
