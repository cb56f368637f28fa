import fc from 'fast-check'
import { expect, test } from 'vitest'
import { analyse } from '../../../reports/analysis.ts'
import { delegationSection } from '../../../reports/sections/delegation.ts'
import { describePreferences } from '../../../src/routing/orchestrator/prompts.ts'
import { truncateToFit } from '../../../src/routing/orchestrator/session.ts'
import { splitPassages } from '../../../src/tools/passages.ts'
import { snapshotOf } from '../../support/snapshots.ts'

test('passages are short, whole characters, and the text again when joined', () => {
  const pieces = fc.array(fc.constantFrom('word', ' ', '. ', '\n\n', '😀'.repeat(301), 'x'.repeat(777)), {
    maxLength: 60,
  })
  fc.assert(
    fc.property(pieces, (parts) => {
      const passages = splitPassages(parts.join(''))
      expect(passages.join('')).toBe(parts.join(''))
      for (const passage of passages) expect(passage.length).toBeLessThanOrEqual(1200)
      for (const passage of passages) expect(() => encodeURI(passage)).not.toThrow()
    }),
  )
})

test('a long note is cut before a short one is', () => {
  expect(truncateToFit(['x'.repeat(100), 'short'], 15)).toEqual([`${'x'.repeat(10)} [cut short]`, 'short'])
})

test('only the ratios of weights reach the conductor, and only for what it is offered', () => {
  const offered = [{ id: 'jetson', name: 'expert-2' }]
  expect(
    describePreferences({ outcome: 0.1, cost: 0.1, latency: 0.01, tools: { jetson: 0.05, absent: 1 } }, offered),
  ).toBe(
    "The user's preferences: A correct answer matters most. Keeping the cost low matters most. Answering quickly matters a little. Using expert-2 matters a good deal.",
  )
})

function sectionFor(calls: Record<string, number>, preferences = undefined) {
  const work = Object.entries(calls).map(([id, calls]) => {
    return { id, calls, role: id === 'local_search' ? 'tool' : 'expert', cost: calls * 1e6, meanLatencyMs: 100 }
  })
  const facts = { kind: 'orchestrator', conductor: 'lead', members: ['kin', 'dear'], preferences, work } as never
  const snapshot = snapshotOf({ band: { runs: 'pf', facts } })
  const model = (id, family, input) => ({ id, family, kind: 'endpoint' as const, price: { input, output: input } })
  snapshot.facts.push(model('lead', 'Acme', 1), model('kin', 'acme', 2), model('dear', 'other', 9))
  return delegationSection(analyse(snapshot, { episode: () => undefined })).body.markup.replace(/<[^>]*>/g, '')
}

test.each([
  [{ kin: 9, dear: 1 }, ['its own family']],
  [{ kin: 2, dear: 8 }, ['the most expensive model']],
  [{ kin: 4, dear: 6 }, []],
  [{ dear: 9 }, []],
])('the report flags %j as favouring %j', (calls, flags) => {
  expect([...sectionFor(calls).matchAll(/conductor favours (.*?):/g)].map(([, flag]) => flag)).toEqual(flags)
})

test('the report sets the calls beside the preferences', () => {
  const text = sectionFor(
    { kin: 6, dear: 2, local_search: 12 },
    { outcome: 1, cost: 1, latency: 0, tools: { local_search: 1 } },
  )
  expect(text).toContain('sent 10% of the steps to the most expensive model, dear')
  expect(text).toContain('local_search, which took 12 of its 20 steps (60%)')
  expect(text).toContain('the cheapest expert, kin, took 75% of its delegations')
})
