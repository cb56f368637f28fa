// The router's figures, all through the API of a real server.

import { readFileSync } from 'node:fs'
import { seededRandom } from '../src/core/random.ts'
import { describeSaving } from '../src/scoring/savings/wording.ts'
import { type Interval, mean, quantile, sum } from '../src/scoring/statistics.ts'
import {
  figuresOf,
  intervalsOf,
  isStrong,
  pricesBySpend,
  readRows,
  strongAndWeak,
  sweep,
  trainOn,
} from '../test/support/routing-data.ts'
import { startRostrum, until } from '../test/support/server.ts'
import { sharedPath } from '../test/support/shared.ts'
import { STEP_AGENTS, startStepAgents } from '../test/support/step-agents.ts'
import { compareWith, type Row } from './cascades/replay.ts'
import { verdict } from './verdict.ts'

const hundredths = (rate: number): string => (100 * rate).toFixed(1)
const shown = (value: number, interval: Interval, format = hundredths): string =>
  `${format(value)} [${interval.map(format).join(', ')}]`

/** The CPU time that a server's workerd has used. It is read from /proc, in ticks of 10 ms, so this needs Linux. */
function cpuMsOf(server: number): number {
  const children = readFileSync(`/proc/${server}/task/${server}/children`, 'utf8').trim().split(' ')
  const stats = children.map((child) => readFileSync(`/proc/${child}/stat`, 'utf8').split(' '))
  const [user, system] = stats.find(([, name]) => name === '(workerd)').slice(13, 15)
  return 10 * (Number(user) + Number(system))
}

async function timeDecisions(rostrum, model: string, text: string): Promise<void> {
  const prompts = Array.from({ length: 1000 }, (_, index) => text.slice(400 * index, 400 * index + 2048))
  const times: number[] = []
  for (let run = 0; run < 7; run++) {
    const before = cpuMsOf(rostrum.pid)
    await rostrum.call('POST', '/v1/route', { model, prompts, preferences: 'balanced' })
    times.push((cpuMsOf(rostrum.pid) - before) / prompts.length)
  }
  const [least, , , median, , , most] = times.sort((a, b) => a - b)
  const figure = `${median.toFixed(2)} ms (7 runs: ${least.toFixed(2)} to ${most.toFixed(2)})`
  verdict('CPU for a decision among 11 models on 2 KB, HTTP included', figure, 'under 1 ms', median < 1)
}

/** The operating point is fixed on train: by the router's own held-out curve, and then by the automatic choice. */
async function withinOnePoint(rostrum, train: Row[], dev: Row[]): Promise<void> {
  const models = Object.keys(train[0].outcomes)
  await rostrum.call('POST', '/v1/models', { id: 'chosen', kind: 'router', models })
  const job = await rostrum.call('POST', '/v1/models/chosen/train', { outcomes: train, kind: 'auto' })
  const { saving, settings } = (await rostrum.job(job.id)).result
  console.log(`${describeSaving(saving)} Its preferences are ${JSON.stringify(settings.preferences)}.`)
  const requests = {
    'a router with {"within": 0.01}': { model: 'eleven', preferences: { within: 0.01 } },
    'the automatic choice': { model: 'chosen' },
  }
  for (const [name, request] of Object.entries(requests)) {
    const { data } = await rostrum.call('POST', '/v1/route', { ...request, prompts: dev.map(({ prompt }) => prompt) })
    const played = dev.map((row, index) => ({ row, ...row.outcomes[data[index].model] }))
    const { difference, share, text } = compareWith(saving.best.model, played)
    verdict(`RouterBench, ${name}`, text, 'within 1 point at under 78%', difference >= -0.01 && share < 0.78)
  }
  await rostrum.call('DELETE', '/v1/models/chosen')
}

async function routerbench(rostrum, folder: string): Promise<void> {
  const [train, dev] = [readRows(folder, 'routerbench.train'), readRows(folder, 'routerbench.dev')]
  console.log((await trainOn(rostrum, 'eleven', train, pricesBySpend(train))).verdict)
  const swept = await sweep(rostrum, 'eleven', dev, 100, (row, model) => row.outcomes[model].costUsd)
  const [{ gain, costBlind, rises }, interval] = [figuresOf(swept), await intervalsOf(swept)]
  verdict('RouterBench, points over the random mix', shown(gain, interval('gain')), '2.5 or more', gain >= 0.025)
  verdict(
    'RouterBench, % correct with no weight on cost',
    shown(costBlind, interval('costBlind')),
    '87 or more',
    costBlind >= 0.87,
  )
  verdict('RouterBench, rises in spend over 100 steps of that weight', String(rises), 'none', rises === 0)
  await withinOnePoint(rostrum, train, dev)

  await timeDecisions(rostrum, 'eleven', train.map(({ prompt }) => prompt.slice(-300)).join(' '))
  await rostrum.call('DELETE', '/v1/models/eleven')
}

async function mmlu(rostrum, folder: string): Promise<void> {
  console.log((await trainOn(rostrum, 'two', readRows(folder, 'routellm.train'), strongAndWeak)).verdict)
  const dev = readRows(folder, 'routellm.dev').filter(({ source }) => source.startsWith('mmlu'))
  const swept = await sweep(rostrum, 'two', dev, 100, (_row, model) => Number(isStrong(model)))
  const { apgr } = figuresOf(swept)
  verdict(
    'MMLU, APGR',
    shown(apgr, (await intervalsOf(swept))('apgr'), (value) => value.toFixed(3)),
    '0.65 or more',
    apgr >= 0.65,
  )
}

/** The ratio of two models' costs, with a bootstrap interval over the variants that both played. */
function costRatio(pairs: [number, number][]): [number, Interval] {
  const ratioOf = (some: typeof pairs): number => sum(some.map(([own]) => own)) / sum(some.map(([, other]) => other))
  const random = seededRandom(0)
  const resample = (): typeof pairs => pairs.map(() => pairs[Math.floor(random() * pairs.length)])
  const sorted = Float64Array.from({ length: 500 }, () => ratioOf(resample())).sort()
  return [ratioOf(pairs), [quantile(sorted, 0.025), quantile(sorted, 0.975)]]
}

async function travel(rostrum): Promise<void> {
  const training = { suite: 'viaggi-long', variants: 10, seed: 0, budgetUsd: 20 }
  const evaluation = { suite: 'viaggi-long', variants: 20, seed: 1, repetitions: 1 }
  const agents = await startStepAgents(rostrum, training, evaluation)
  try {
    const models = Object.keys(STEP_AGENTS)
    await rostrum.call('POST', '/v1/models', { id: 'steps', kind: 'router', models, preferences: 'best' })
    const started = await rostrum.call('POST', '/v1/models/steps/train', training)
    await until(async () => (await rostrum.call('GET', `/v1/jobs/${started.id}`)).status !== 'running', 900_000)
    const job = await rostrum.job(started.id)
    if (job.error) throw new Error(job.error)
    const { id, leaderboard } = await rostrum.evaluate({ ...evaluation, models: [...models, 'steps'] })
    const episodes = await rostrum.episodes(id)
    const [cheap, strong, router] = [...models, 'steps'].map((model) => ({
      ...leaderboard.find((standing) => standing.model === model),
      costs: episodes.filter((episode) => episode.model === model).map(({ costUsd }) => costUsd),
    }))
    const [ratio, interval] = costRatio(router.costs.map((cost, index) => [cost, strong.costs[index]]))
    console.log(
      `\nA test of the mechanism, on scripted models. Training cost as much as ${Math.round(job.costUsd / mean(strong.costs))} strong episodes.`,
    )
    console.log(job.result.verdict)
    console.log(`On ${router.graded} unseen variants the cheap model scores ${shown(cheap.mean, cheap.interval)}.`)
    verdict(
      'Travel, % passed',
      shown(router.mean, router.interval),
      `the strong model's ${hundredths(strong.mean)}`,
      router.mean >= strong.mean,
    )
    verdict("Travel, % of the strong model's cost", shown(ratio, interval), '40 or less', ratio <= 0.4)
  } finally {
    agents.close()
  }
}

const rostrum = await startRostrum()
try {
  const folder = sharedPath('routing')
  if (folder) {
    await routerbench(rostrum, folder)
    await mmlu(rostrum, folder)
  } else {
    console.log(
      'Skipped RouterBench, MMLU and the time of a decision: set ROSTRUM_TEST_DATA to a folder with routing/.',
    )
  }
  await travel(rostrum)
} finally {
  await rostrum.stop()
}
