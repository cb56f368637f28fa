import { describe, expect, test } from 'vitest'
import { analyse, type Report } from '../../reports/analysis.ts'
import { plainText } from '../../reports/components/dom.ts'
import { renderMarkdown } from '../../reports/exports/markdown.ts'
import { comparisonOf, frontierOf } from '../../reports/findings.ts'
import { leaderboardSection } from '../../reports/sections/leaderboard.ts'
import { preferencesSection } from '../../reports/sections/preferences.ts'
import { verdictSection } from '../../reports/sections/verdict.ts'
import type { Snapshot } from '../../reports/snapshot.ts'
import { rankingLines, shortfalls } from '../../src/cli/evaluation/ranking.ts'
import { type Standings, standings, standingsSchema } from '../../src/scoring/leaderboard.ts'
import { type StandIn, snapshotOf } from '../support/snapshots.ts'

const EASY = 'p'.repeat(90)
/** `flaky` ends in an error on the ten tasks that `steady` fails. */
const RIVALS = {
  flaky: { runs: EASY + 'e'.repeat(10), usd: 0.02 },
  steady: { runs: EASY + 'f'.repeat(10), usd: 0.01 },
}

/** `flaky` ends in an error on the ten repetitions that `steady` fails. Both pass those tasks the other time. */
const REPEATED_RIVALS = {
  flaky: { runs: `${'p'.repeat(100)} ${RIVALS.flaky.runs}`, usd: 0.02 },
  steady: { runs: `${'p'.repeat(100)} ${RIVALS.steady.runs}`, usd: 0.01 },
}

const reportOf = (snapshot: Snapshot): Report => analyse(snapshot, { episode: () => undefined })

function standingsOf({ models, tasks, repetitions, settings, episodes }: Snapshot): Standings {
  const shape = { models, tasks: tasks.map(({ id }) => id), repetitions, variants: settings.variants }
  return standingsSchema.parse(standings(shape, episodes))
}

/** Each letter is a variant of one task, in place of a task. */
function asVariants(standIns: Record<string, StandIn>): Snapshot {
  const { tasks, settings, episodes, ...rest } = snapshotOf(standIns)
  return {
    ...rest,
    tasks: tasks.slice(0, 1),
    settings: { ...settings, variants: tasks.length },
    episodes: episodes.map((episode) => ({ ...episode, task: 'T1', variant: Number(episode.task.slice(1)) })),
  }
}

describe('the leaderboard', () => {
  test.each([
    ['tasks', snapshotOf(RIVALS), 90],
    ['variants', asVariants(RIVALS), 1],
  ])('does not reward errors on the %s that a rival fails', (_, snapshot, tasks) => {
    const { leaderboard, shared } = standingsOf(snapshot)
    expect(leaderboard).toMatchObject([
      { model: 'steady', rank: 1, mean: 1, min: 1, passK: [1], graded: 100 },
      { model: 'flaky', rank: 1, mean: 1, graded: 90, errors: 10 },
    ])
    expect(leaderboard.map(({ ownMean }) => ownMean)).toEqual([0.9, 1])
    expect(shared).toEqual({ tasks, samples: 90, plannedSamples: 100 })
  })

  test.each([
    ['tasks', snapshotOf(REPEATED_RIVALS)],
    ['variants', asVariants(REPEATED_RIVALS)],
  ])('does not reward errors on the repetitions of %s that a rival fails', (_, snapshot) => {
    const { leaderboard, shared } = standingsOf(snapshot)
    expect(leaderboard).toMatchObject([
      { model: 'steady', rank: 1, mean: 1, ownMean: 0.95, min: 1, passK: [1, 1], graded: 200 },
      { model: 'flaky', rank: 1, mean: 1, ownMean: 1, graded: 190, errors: 10 },
    ])
    expect(shared).toMatchObject({ samples: 100, plannedSamples: 100 })
  })

  test('after an extension that stopped early, ranks on the repetitions that every ranked model ran', () => {
    const nine = 'pf '.repeat(9)
    const runs = { ahead: { runs: `${nine}pp` }, behind: { runs: `${nine}--` }, added: { runs: 'pp pp' } }
    expect(standingsOf(snapshotOf(runs)).leaderboard).toMatchObject([
      { model: 'ahead', rank: 1, mean: 0.5, ownMean: 0.55, costPerRunUsd: 0.002 },
      { model: 'behind', rank: 1, mean: 0.5, costPerRunUsd: 0.002 },
      { model: 'added', rank: null, mean: 1 },
    ])
  })

  test('leaves out a task when the models have a grade for different repetitions of it', () => {
    const { shared } = standingsOf(snapshotOf({ a: { runs: 'eppppp pppppp' }, b: { runs: 'fppppp eppppp' } }))
    expect(shared).toEqual({ tasks: 5, samples: 5, plannedSamples: 6 })
  })

  test('does not reward an error on one repetition of a hard or dear variant', () => {
    const snapshot = asVariants({ flaky: { runs: 'ppppf ppppe' }, steady: { runs: 'ppppf ppppf' } })
    for (const episode of snapshot.episodes) episode.cost = episode.variant === 5 ? 6e9 : 1e9
    const same = { rank: 1, mean: 0.8, costPerRunUsd: 10, costPerPassUsd: 2.5 }
    expect(standingsOf(snapshot).leaderboard).toMatchObject([same, same])
  })

  test('compares costs and latency over the shared tasks', () => {
    const snapshot = snapshotOf(RIVALS)
    for (const episode of snapshot.episodes) if (episode.status === 'failed') episode.cost = episode.latencyMs = 1e9
    const [steady, flaky] = standingsOf(snapshot).leaderboard
    expect([steady.model, steady.costPerRunUsd, flaky.costPerRunUsd]).toEqual(['steady', 1, 2])
    expect(steady.latencyMs.p95).toBeLessThan(10_000)
  })

  test('lets an unranked model take no task from the others', () => {
    const { leaderboard, shared } = standingsOf(snapshotOf({ down: { runs: 'ppee' }, steady: { runs: 'ppff' } }))
    expect(leaderboard).toMatchObject([
      { model: 'steady', mean: 0.5 },
      { model: 'down', rank: null },
    ])
    expect(shared.samples).toBe(4)
  })

  test('keeps half of the tasks when every model lacks a different few, and says who has no rank for it', () => {
    const lacking = (index: number): StandIn => ({ runs: `${'p'.repeat(index * 5)}eeeee`.padEnd(100, 'p') })
    const models = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`m${index}`, lacking(index)]))
    const snapshot = snapshotOf({ ...models, whole: { runs: 'f'.repeat(100) } })
    const result = standingsOf(snapshot)
    const ranked = result.leaderboard.filter(({ rank }) => rank !== null)
    expect([ranked.length, ranked.at(-1).model, result.shared.samples]).toEqual([11, 'whole', 50])
    expect(rankingLines(result)).toContain(
      'm19 has no rank: with it, the ranked models would share under half of the tasks.',
    )
    const text = plainText(verdictSection(reportOf(snapshot)).body)
    expect(text).toContain('and 7 more have no rank, since the ranked models would then share under half of the tasks')
    expect(text).not.toContain('under 90%')
  })
})

describe('the report', () => {
  const snapshot = snapshotOf(RIVALS)

  test('chooses on the shared tasks, says so, and does not call the suite saturated', () => {
    const report = reportOf(snapshot)
    const text = plainText(verdictSection(report).body)
    expect(text).toMatch(/^Two models share the top score, 100%\. The cheapest is steady/)
    expect(text).toContain('Provisional: it compares models on only 90 of the 100 tasks')
    expect(text).toContain('Over all of a model’s own graded episodes, steady scored 90%.')
    expect(text).not.toContain('saturated')
    expect(frontierOf(report).map(({ model }) => model)).toEqual(['steady'])
    expect(renderMarkdown(snapshot)).toMatch(/Ranked on 90 of the 100 tasks.*\| Own score \|/s)
  })

  test('says so when every task counts, but not every repetition', () => {
    const report = reportOf(snapshotOf(REPEATED_RIVALS))
    const text = plainText(verdictSection(report).body)
    expect(text).toMatch(/^Two models share the top score, 100%\. The cheapest is steady/)
    expect(text).toContain('Ranked on 190 of each model’s 200 episodes.')
    expect(text).toContain('Over all of a model’s own graded episodes, steady scored 95%.')
    expect(plainText(leaderboardSection(report).body)).toContain('Own score')
    expect(comparisonOf(report, report.leaderboard[0], report.leaderboard[1]).difference).toBe(0)
  })

  test('is provisional when it leaves out over 5% of the repetitions', () => {
    const report = reportOf(snapshotOf({ a: { runs: 'pppppp pppppe' }, b: { runs: 'pppppp pppppf' } }))
    expect(plainText(verdictSection(report).body)).toContain(
      'it compares models on only 11 of each model’s 12 episodes',
    )
  })

  test('says nothing of sharing when every graded episode counts', () => {
    const report = reportOf(snapshotOf({ a: { runs: 'pppppf ppppep' }, b: { runs: 'ppppff ppppef' } }))
    expect(plainText(verdictSection(report).body) + plainText(leaderboardSection(report).body)).not.toMatch(
      /Ranked (on|models are)|Own/,
    )
  })

  test('gives a lead that is the difference of the scores shown, whoever lacks the tasks', () => {
    const report = reportOf(snapshotOf({ ...RIVALS, late: { runs: 'f'.repeat(9) + 'p'.repeat(91) } }))
    const [steady, , late] = report.leaderboard
    expect(comparisonOf(report, steady, late).difference).toBeCloseTo(0.1)
    expect(steady.mean - late.mean).toBeCloseTo(0.1)
  })

  test('weighs only the shared variants in its sliders', () => {
    const { markup } = preferencesSection(reportOf(asVariants(RIVALS))).body
    expect(Array.from(markup.matchAll(/quality&quot;:([\d.]+)/g), ([, score]) => score)).toEqual(['1', '1'])
  })

  test.each([
    ['variants', asVariants({ down: { runs: 'ppee' }, steady: { runs: 'ppff' } })],
    ['repetitions', snapshotOf({ down: { runs: 'pp ee' }, steady: { runs: 'pp ff' } })],
  ])('compares an unranked model on the %s that both have', (_, uneven) => {
    const report = reportOf(uneven)
    expect(comparisonOf(report, report.leaderboard[0], report.leaderboard[1]).difference).toBe(0)
  })
})

describe('the terminal', () => {
  test('says what the scores rest on', () => {
    expect(rankingLines(standingsOf(asVariants(RIVALS)))).toEqual([
      expect.stringContaining('on 90 of the 100 task variants'),
      "Over all of a model's own graded episodes: steady 90.0.",
    ])
    expect(rankingLines(standingsOf(snapshotOf({ steady: RIVALS.steady })))).toEqual([])
  })

  test('says so when only repetitions are left out', () => {
    const tasks = (runs) => Array(10).fill(runs).join(' ')
    const snapshot = snapshotOf({ flaky: { runs: `pe ${tasks('pp')}` }, steady: { runs: `pf ${tasks('pp')}` } })
    expect(rankingLines(standingsOf(snapshot))[0]).toContain('on the repetitions that all of them have a grade for')
  })

  test("does not let a rival's errors carry a model past --min-score", () => {
    const result = standingsOf(snapshotOf(RIVALS))
    expect(shortfalls(result, 0.95)).toEqual([
      'steady scored 0.9 over all its graded episodes, below --min-score 0.95.',
    ])
    expect(shortfalls(result, 0.9)).toEqual([])
  })
})
