import MarkdownIt from 'markdown-it'
import { describe, expect, test } from 'vitest'
import { renderComment } from '../../src/cli/compare/comment.ts'
import { compareSides } from '../../src/evaluations/compare/compare.ts'
import type { Note } from '../../src/evaluations/compare/schema.ts'
import type { Provenance, Side } from '../../src/evaluations/compare/side.ts'
import type { ScoredEpisode } from '../../src/scoring/leaderboard.ts'
import { gateFailureRate, type Scenario } from '../support/simulated-agents.ts'

const STATUSES: Record<string, ScoredEpisode['status']> = { '+': 'passed', '-': 'failed', '!': 'error' }
const PROVENANCE: Provenance = {
  ...{ id: 'ev_1', status: 'done', suite: 's', suiteVersion: 'v1', gradingVersion: 1, imported: false },
  ...{ seed: null, judge: null, user: null },
}

/** One character a task: + passed, - failed, ! an error, and a space for no episode. */
function run(outcomes: string, fields: Partial<ScoredEpisode> = {}): ScoredEpisode[] {
  const common = { model: 'm', variant: null, repetition: 1, cost: 1000, latencyMs: 0 }
  return [...outcomes].flatMap((mark, index) => {
    const status = STATUSES[mark]
    return status ? [{ ...common, task: `t${index}`, status, ...fields }] : []
  })
}

const side = (episodes: ScoredEpisode[], fields: Partial<Provenance> = {}): Side => ({
  episodes,
  provenance: { ...PROVENANCE, ...fields },
})
const codes = (notes: Note[]): string[] => notes.map(({ code }) => code)
/** Twenty tasks, of which the first few end otherwise than in a pass. */
const twenty = (start: string): string => start.padEnd(20, '+')
const PERFECT = side(run(twenty('')))

test('six tasks that break are a drop beyond noise, and five are not', () => {
  const head = side(run(twenty('------'), { model: 'renamed', cost: 500 }))
  const { data, problems, warnings } = compareSides(PERFECT, head)
  expect(data).toMatchObject([
    { model: 'renamed', baseModel: 'm', verdict: 'worse', costRatio: 0.5, fixed: [], tasks: 20 },
  ])
  expect(data[0]).toMatchObject({ difference: expect.closeTo(-0.3), p: expect.closeTo(2 / 64, 6) })
  expect(data[0]?.broke).toEqual(['t0', 't1', 't2', 't3', 't4', 't5'])
  expect([problems, warnings]).toEqual([[], []])
  expect(compareSides(head, PERFECT).data[0]?.verdict).toBe('better')
  expect(compareSides(PERFECT, side(run(twenty('-----')))).data[0]?.verdict).toBe('undecided')
})

test('only episodes with a grade on both sides count, in scores and in costs', () => {
  const base = side([...run(twenty('-'), { cost: 2000 }), ...run('-'.repeat(20), { repetition: 2, cost: null })])
  const { data, problems, warnings } = compareSides(base, side(run(twenty('!'))))
  expect(data).toMatchObject([{ difference: 0, baseScore: 1, tasks: 19, costRatio: 0.5, missing: ['t0'], errors: 1 }])
  expect([codes(problems), codes(warnings)]).toEqual([[], ['unpaired_episodes']])
})

test.for([null, 0])("a base's cost of %s gives no ratio", (cost) => {
  expect(compareSides(side(run('++', { cost })), side(run('++'))).data[0]?.costRatio).toBeNull()
})

test.for<[string, Side]>([
  ['head_errors', side(run(twenty('!!!')))],
  ['head_errors', side(run('!'.repeat(20)))],
  ['no_shared_tasks', side(run('+', { task: 'other' }))],
  ['head_lacks_tasks', side(run(twenty('   ')))],
  ['base_lacks_tasks', side(run('+'.repeat(41)))],
  ['head_unfinished', side(run(twenty('')), { status: 'stopped' })],
  ['grading_changed', side(run(twenty('')), { gradingVersion: 2 })],
  ['no_models', side([])],
])('%s is a problem, and such a head is never better', ([code, head]) => {
  const comparison = compareSides(side(run('-'.repeat(20))), head)
  expect(codes(comparison.problems)).toEqual([code])
  expect(comparison.data.filter(({ verdict }) => verdict !== 'undecided')).toEqual([])
  expect(renderComment(comparison)).toContain('Incomplete')
  expect(renderComment(comparison).includes('| no shared task |')).toBe(comparison.data[0]?.tasks === 0)
})

test('a drop stands in spite of errors or another version of the suite, but not under other grading rules', () => {
  const dropped = run(twenty('------!!!'))
  const { data, warnings } = compareSides(PERFECT, side(dropped, { suiteVersion: 'v2', judge: 'j' }))
  expect(data[0]?.verdict).toBe('worse')
  expect(codes(warnings)).toEqual(['unpaired_episodes', 'version_differs', 'judge_differs'])
  expect(compareSides(PERFECT, side(dropped, { gradingVersion: 2 })).data[0]?.verdict).toBe('undecided')
})

test('`subset` allows fewer tasks, and no more errors', () => {
  expect(compareSides(PERFECT, side(run('++++++')), { subset: true }).problems).toEqual([])
  expect(codes(compareSides(PERFECT, side(run('+++!!!')), { subset: true }).problems)).toEqual(['head_errors'])
})

test('several models are matched by name, and share the 5%', () => {
  const sideOf = (runs: Record<string, string>): Side =>
    side(Object.entries(runs).flatMap(([model, start]) => run(twenty(start), { model })))
  const base = sideOf({ a: '', b: '', c: '', gone: '' })
  const head = sideOf({ a: '------', b: '--------', c: '', new: '' })
  const { data, warnings } = compareSides(base, head)
  expect(data.map(({ verdict }) => verdict)).toEqual(['undecided', 'worse', 'undecided'])
  expect(data[0]?.interval?.[1]).toBe(0)
  expect(warnings).toMatchObject([{ names: ['gone'] }, { names: ['new'] }])
  expect(compareSides(base, head, { baseModel: 'gone', headModel: 'a' }).data).toMatchObject([{ verdict: 'worse' }])
  expect(() => compareSides(base, head, { headModel: 'gone' })).toThrow('The head has no episode of "gone"')
})

describe('the comment', () => {
  test("keeps users' text as text", () => {
    const name = '` | \\| <b>x</b> [a](b) @all\n# h\u001b'
    const comment = renderComment(
      compareSides(side(run('+', { model: name, task: name })), side(run('-', { model: name, task: name }))),
    )
    const html = new MarkdownIt({ html: true }).render(comment)
    expect(html.match(/<td/g)).toHaveLength(8)
    expect(html).toContain('<code>` | \\| &lt;b&gt;x&lt;/b&gt; [a](b) @all # h\\u001b</code>')
    expect(html.replace(/<code>.*?<\/code>/g, '')).not.toMatch(/@all|<b>|<a |<h1/)
  })

  test("fits GitHub's limit, with the worst model first", () => {
    const long = (number: number): string => `${number} ${'`'.repeat(190)}`
    const sideOf = (outcomesOf: (model: number) => string): Side => {
      const runs = Array.from({ length: 30 }, (_, model) => run(outcomesOf(model), { model: long(model) }))
      return side(runs.flat().map((episode) => ({ ...episode, task: episode.task + long(0) })))
    }
    const base = sideOf(() => '+'.repeat(40) + '-'.repeat(10))
    const head = sideOf((model) => '!'.repeat(10) + '-'.repeat(model === 25 ? 30 : 10).padEnd(40, '+'))
    const comment = renderComment(compareSides(base, head))
    expect(comment.length).toBeLessThan(65_536)
    expect(comment.split('\n').filter((line) => line.startsWith('|'))[2]).toContain(' 25 ')
  })
})

test('simulated: unchanged agents pass, alone or eight at once, and a drop of 20 points on 50 tasks is caught', () => {
  const noisy: Scenario = { rate: 0.7, steady: 0, drop: 0, breaks: 'episodes', tasks: 50, repetitions: 2, models: 1 }
  expect(gateFailureRate(noisy, 400)).toBeLessThanOrEqual(0.05)
  expect(gateFailureRate({ ...noisy, models: 8 }, 150)).toBeLessThanOrEqual(0.05)
  expect(gateFailureRate({ ...noisy, drop: 0.2, repetitions: 3 }, 300)).toBeGreaterThanOrEqual(0.8)
})
