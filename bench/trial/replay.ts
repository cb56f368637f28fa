// ZeroEval's held-out questions as live traffic. Scripted models replay real models' answers, and bill their recorded costs.
import { writeFileSync } from 'node:fs'
import { seededRandom } from '../../src/core/random.ts'
import { mean, sum } from '../../src/scoring/statistics.ts'
import { readRows } from '../../test/support/routing-data.ts'
import { modelsOf, type Row, startReplay } from '../cascades/replay.ts'
import { verdict } from '../verdict.ts'

type Replay = Awaited<ReturnType<typeof startReplay>>

const MAX_EPISODES = 20_000
const LOOK_EVERY = 50

/** Draws questions with replacement, and reports each outcome, until the trial has a verdict. */
async function runTrial(replay: Replay, rows: Row[], spec: { id: string }) {
  const { rostrum } = replay
  const random = seededRandom(20)
  await rostrum.call('POST', '/v1/models', { kind: 'trial', ...spec })
  for (let episode = 1; ; episode++) {
    const name = `${spec.id} ${episode}`
    const { correct } = await replay.playRow(spec.id, rows[Math.floor(random() * rows.length)], {
      'x-rostrum-episode': name,
    })
    await rostrum.call('POST', '/v1/outcomes', { episode: name, passed: correct })
    if (episode % LOOK_EVERY > 0) continue
    // A key that may not read makes no look of its own, so a share of 0 here is the trial's own doing.
    const { share } = await rostrum.call('GET', `/v1/models/${spec.id}`, undefined, replay.chatKey)
    const { trial } = await rostrum.call('GET', `/v1/models/${spec.id}`)
    if (trial.verdict !== 'undecided' || episode === MAX_EPISODES) return { ...trial, share, episodes: episode }
  }
}

/** From the ledger's rows alone: a call's path says whether it came through the cascade. */
async function savingByLedger({ rostrum }: Replay, id: string): Promise<number> {
  const episodes = new Map<string, { isCandidate: boolean; costUsd: number }>()
  for (const { requestedModel, episode, path, costUsd } of await rostrum.all('/v1/calls')) {
    if (requestedModel !== id) continue
    episodes.set(episode, {
      isCandidate: path !== 'request/choice/1',
      costUsd: costUsd + (episodes.get(episode)?.costUsd ?? 0),
    })
  }
  const [control, candidate] = [false, true].map((wanted) =>
    [...episodes.values()].filter(({ isCandidate }) => isCandidate === wanted).map(({ costUsd }) => costUsd),
  )
  return candidate.length * mean(control) - sum(candidate)
}

export async function replayTrials(folder: string): Promise<void> {
  const [train, dev] = ['train', 'dev'].map((part): Row[] => readRows(folder, `zeroeval.${part}`))
  const models = modelsOf([...train, ...dev])
  const replay = await startReplay()
  try {
    const { id: candidate, saving } = await replay.train(train, models, { kind: 'cascade' })
    const control = saving.best.model
    const good = await runTrial(replay, dev, { id: 'cascade-trial', control, candidate, share: 0.5, within: 0.05 })
    console.log(`\n${Object.values(good.summary).join('\n')}\n${JSON.stringify(good.arms)}`)
    verdict('The trained cascade', `${good.verdict} after ${good.episodes} episodes`, 'safe', good.verdict === 'safe')
    const byLedger = await savingByLedger(replay, 'cascade-trial')
    verdict(
      'Its saving',
      `$${good.savedUsd}`,
      `the ledger's $${byLedger.toFixed(9)}`,
      Math.abs(good.savedUsd - byLedger) < 1e-8,
    )

    const scoreOf = (model: string): number => mean(train.map(({ outcomes }) => Number(outcomes[model].correct)))
    const [weakest] = models.toSorted((a, b) => scoreOf(a) - scoreOf(b))
    const weak = await runTrial(replay, dev, { id: 'weak-trial', control, candidate: weakest })
    const text = `${weak.verdict} within ${weak.episodes} episodes, ${weak.arms[1].episodes} of them its own, and a share of ${weak.share}`
    console.log(`\n${weak.summary.difference}`)
    verdict(`${weakest}, by default`, text, 'stopped by itself', weak.verdict === 'worse' && weak.share === 0)
    if (process.env.TRIAL_REPORT)
      writeFileSync(process.env.TRIAL_REPORT, await replay.rostrum.call('GET', good.reportUrl))
  } finally {
    await replay.stop()
  }
}
