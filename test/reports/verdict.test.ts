import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { analyse } from '../../reports/analysis.ts'
import { invalidIds } from '../../reports/commands.ts'
import { plainText } from '../../reports/components/dom.ts'
import { renderPage } from '../../reports/pages/report.ts'
import { costSection } from '../../reports/sections/cost.ts'
import { preferencesSection } from '../../reports/sections/preferences.ts'
import { savingSection } from '../../reports/sections/saving.ts'
import { tasksSection } from '../../reports/sections/tasks.ts'
import { verdictSection } from '../../reports/sections/verdict.ts'
import { emptyTotals } from '../../reports/snapshot.ts'
import { describeEvaluation } from '../../src/cli/evaluation/summary.ts'
import { modelIdSchema } from '../../src/models/spec.ts'
import { standings } from '../../src/scoring/leaderboard.ts'
import { crowdOf, snapshotOf } from '../support/snapshots.ts'

const PERFECT = 'pppppp pppppp'
const ZERO = 'ffffff ffffff'

const reportOf = (standIns, changes?) => analyse(snapshotOf(standIns, changes), { episode: (id) => `?episode=${id}` })
const verdictOf = (standIns, changes?) => plainText(verdictSection(reportOf(standIns, changes)).body)

describe('the verdict', () => {
  test('names the cheapest of the tied, and does not call them equal', () => {
    const text = verdictOf({ dear: { runs: PERFECT, usd: 0.1 }, cheap: { runs: PERFECT, usd: 0.01 } })
    expect(text).toMatch(/^Two models share the top score, 100%\. The cheapest is cheap, at \$0\.060 a run\./)
    expect(text).toContain('Provisional: it rests on only 6 tasks')
    expect(text).toContain('anywhere from −34.6 to +34.6 points')
    expect(text).toContain('The suite is saturated')
  })

  test('prefers a cheaper model at five points behind, and not at ten', () => {
    const best = { runs: 'p'.repeat(20), usd: 0.1 }
    const near = verdictOf({ best, cheap: { runs: `f${'p'.repeat(19)}`, usd: 0.01 } })
    expect(near).toMatch(/^best scored highest, 100%\. cheap comes within 5 points, at \$0\.20 a run/)
    expect(near).toContain('10% of what the best costs')
    expect(verdictOf({ best, cheap: { runs: `ff${'p'.repeat(18)}`, usd: 0.01 } })).toMatch(/^best scored highest/)
  })

  test('is not provisional when many tasks separate the best', () => {
    const text = verdictOf({ strong: { runs: 'pppf'.repeat(10) }, weak: { runs: 'pfff'.repeat(10) } })
    expect(text).toContain('The lead holds up. strong is 50 points ahead of weak: better on 20 tasks and worse on 0')
    expect(text).not.toContain('Provisional')
  })

  test('lets no baseline win, and says how a weaker model without a rank did', () => {
    const text = verdictOf({
      'baseline/reference': { runs: PERFECT, usd: 0 },
      patchy: { runs: 'pfeeee pfeeee', usd: 0 },
      plain: { runs: 'ppppfp ppppfp' },
    })
    expect(text).toMatch(/^plain scored 83\.3%/)
    expect(text).toContain('8 episodes ended in an error')
    expect(text).toContain(
      'patchy has no rank, with under 90% of episodes graded. patchy scored 50% on 4 graded episodes.',
    )
  })

  test.each([
    ['a higher score', 'pppppe pppppe', 'pfffff pfffff', '100% on 10', 'did better on 4 and worse on 0'],
    ['a pass where no ranked model has one', 'peeeee peeeee', ZERO, '100% on 2', 'did better on 1 and worse on 0'],
    ['a lead on the hard tasks that it took', 'pfeeee pfeeee', 'ffpppp ffpppp', '50% on 4', 'did better on 1'],
  ])('names no winner when a model without a rank has %s', (_, patchy, weak, record, paired) => {
    const text = verdictOf({ patchy: { runs: patchy }, weak: { runs: weak } })
    expect(text).toMatch(RegExp(`^No winner can be named. patchy scored ${record} graded episodes, but has no rank.`))
    expect(text).toContain(paired)
    expect(text).toContain('rostrum extend ev_test --budget 2 runs what is missing')
    expect(text).not.toMatch(/weak scored|The best|saturated|before blaming/)
  })

  test('gives one figure for a gap that lies on a rounding boundary', () => {
    const passing = (passes) => 'p'.repeat(passes).padEnd(80, 'f')
    for (let passes = 60; passes <= 80; passes++) {
      const text = verdictOf({ best: { runs: passing(passes), usd: 1 }, cheap: { runs: passing(passes - 3) } })
      expect(text.match(/3\.\d points/g)).toEqual(['3.8 points', '3.8 points'])
    }
  })

  test('doubts a router that wins on tasks that it was trained on', () => {
    const auto = { runs: 'p'.repeat(40), facts: { kind: 'router', trainedOn: { same: 40, related: 0 } } }
    expect(verdictOf({ auto, weak: { runs: 'pf'.repeat(20) } })).toContain('Provisional: auto was trained on tasks')
  })

  test('never takes an unknown cost for a low one', () => {
    const text = verdictOf({ unpriced: { runs: PERFECT, usd: null }, priced: { runs: PERFECT } })
    expect(text).toContain('The cheapest with a known cost is priced')
    expect(text).toContain('The cost of unpriced is unknown, and may be lower.')
  })

  test('names who is unstable, and the hardest task with its failure', () => {
    const text = verdictOf({ steady: { runs: 'ppppfp ppppfp' }, shaky: { runs: 'pffffp ppfpfp' } })
    expect(text).toContain('shaky both passed and failed 2 tasks, and its runs scored 33.3–66.7%')
    expect(text).toMatch(/The hardest task is T5 .* never passed\..*expected Varanda do Tejo/)
  })

  test('says how many failures a judge might have passed, or that an earlier release graded them', () => {
    const snapshot = snapshotOf({ a: { runs: 'pfff' } })
    const text = () => plainText(verdictSection(analyse(snapshot, { episode: () => undefined })).body)
    expect(text()).not.toContain('No judge')
    snapshot.totals.set('a', { ...emptyTotals(), unjudged: 2 })
    expect(text()).toContain('No judge was named. One might have passed 2 of a’s 3 failures.')
    snapshot.suite.hasEarlierGrading = true
    expect(text()).toMatch(/Graded by an earlier release.*No judge was named/)
  })

  test.each([
    [{ a: { runs: ZERO }, b: { runs: ZERO } }, {}, 'No ranked model passed an episode.'],
    [
      { a: { runs: ZERO }, b: { runs: ZERO }, 'baseline/reference': { runs: PERFECT } },
      {},
      'Baselines aside, no ranked',
    ],
    [{ a: { runs: 'eeeeee eeeeee' }, 'baseline/idle': { runs: ZERO } }, {}, 'Baselines aside, no model has enough'],
    [{ a: { runs: ZERO } }, {}, 'a passed no episode.'],
    [{ a: { runs: 'eeeeee eeeeee' } }, {}, 'No model has enough graded episodes to be ranked.'],
    [{ a: { runs: 'pp---- ------' } }, { status: 'running' }, 'It is too early to name a best model.'],
    [{ 'baseline/idle': { runs: ZERO } }, {}, 'Only scripted baselines ran, so there is no model to choose yet.'],
  ])('names no winner where there is none (%#)', (standIns, changes, expected) => {
    expect(verdictOf(standIns, changes).slice(0, expected.length)).toBe(expected)
  })
})

describe('the page', () => {
  test('prints no command for an imported model whose name is no id', () => {
    const runs = 'p'.repeat(200)
    const standIns = { 'My Model (v1)': { runs, usd: 0.1 }, small: { runs, usd: 0.01 } }
    const report = reportOf(standIns, { importedFrom: 'results.csv' })
    for (const section of [preferencesSection, savingSection]) {
      const text = plainText(section(report).body)
      expect(text).toContain('My Model (v1) is not a valid model id. Import them again')
      expect(text).not.toContain('train auto')
    }
    const printable = Array.from({ length: 250 }, (_, index) => String.fromCharCode(32 + index))
    const names = [...printable.flatMap((sign) => [sign, `a${sign}`]), 'a'.repeat(200), 'a'.repeat(201)]
    expect(invalidIds(names)).toEqual(names.filter((name) => !modelIdSchema.safeParse(name).success))
  })

  test("gives each task the pass rate that the terminal does, without baselines or one model's extra weight", async () => {
    const snapshot = snapshotOf({
      a: { runs: 'pf pf pp' },
      b: { runs: 'fe ee ep' },
      'baseline/idle': { runs: 'ff ff ff' },
    })
    const results = standings({ ...snapshot, tasks: ['T1', 'T2'] }, snapshot.episodes)
    const leaderboard = results.leaderboard.map((row) => ({ ...row, errors: 0 }))
    const evaluation = { ...results, leaderboard, status: 'done', progress: { errors: 0 }, costUsd: 0 }
    expect(await describeEvaluation(undefined, evaluation)).toContain('T1 50%  T2 66.7%')
    expect(plainText(tasksSection(analyse(snapshot, { episode: () => undefined })).body)).toContain('T150%T266.7%')
  })

  test('ranks a model that is 1% cheaper and 17 points worse second, as a router does', () => {
    const report = reportOf({ cheap: { runs: 'pppppf', usd: 0.0099 }, good: { runs: 'pppppp', usd: 0.01 } })
    const text = plainText(preferencesSection(report).body)
    expect(text).toContain('Its first choice is good.')
    expect(text).toMatch(/good ?100\.0 \$0\.060.*cheap ?83\.3 \$0\.0594/)
  })

  test('does not claim that the frontier is as cheap as a free model that passes nothing', () => {
    const models = { dear: { runs: 'pp', usd: 2 }, cheap: { runs: 'pf', usd: 1 }, free: { runs: 'ff', usd: 0 } }
    const textOf = (standIns) => plainText(costSection(reportOf(standIns)).body)
    expect(textOf(models)).not.toContain('for no more money')
    expect(textOf({ ...models, poor: { runs: 'pf', usd: 3 } })).toContain('the one other priced model with a pass, one')
  })

  test('has no hole in it, whatever the results', async () => {
    const run = fc.oneof(fc.constantFrom('ppp', 'fff', 'eee', '---'), fc.stringMatching(/^[pfe-]{3}$/))
    const runs = fc.tuple(run, run).map((both) => both.join(' '))
    const standIn = fc.record({ runs, usd: fc.constantFrom(null, 0, 1e-9, 0.001, 40) })
    const standIns = fc.dictionary(fc.constantFrom('a', 'b', 'c', 'constructor', 'baseline/idle'), standIn, {
      minKeys: 1,
    })
    const status = fc.constantFrom('running', 'done', 'stopped', 'cancelled')
    const property = fc.asyncProperty(standIns, status, async (models, status) => {
      const page = await renderPage(reportOf(models, { status }))
      expect(page.replace(/<script>.*<\/script>/s, '')).not.toMatch(
        /NaN|undefined|Infinity|\bnull\b|\bfalse\b|\[object/,
      )
    })
    await fc.assert(property, { numRuns: 80, seed: 1 })
  })

  test('of an import counts what was imported, and claims no spending, latency or way to run it again', async () => {
    const snapshot = snapshotOf({ a: { runs: 'pfe- p---' } }, { importedFrom: 'results.json' })
    for (const episode of snapshot.episodes) episode.latencyMs = 0
    const page = await renderPage(analyse(snapshot, { episode: () => undefined }))
    expect(page).toContain('4 imported episodes')
    expect(page).toContain('The imported runs do not all cover the same tasks')
    expect(page).not.toMatch(/[sS]pent|0 ms|rostrum extend|Repairs|Repeat it/)
  })

  test('is the same for the same snapshot, and under 300 KB for 96 episodes', async () => {
    const page = await renderPage(reportOf(crowdOf(8, 6, 2)))
    expect(await renderPage(reportOf(crowdOf(8, 6, 2)))).toBe(page)
    expect(Buffer.byteLength(page)).toBeLessThan(300_000)
  })
})
