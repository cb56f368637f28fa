// Snapshots that between them show every section of a report. Their own texts are in no language, so that any word on
// their pages is Rostrum's.

import { emptyTotals, type Snapshot } from '../../reports/snapshot.ts'
import { ROWS_DESCRIPTION, ROWS_SOURCE } from '../../src/core/plan.ts'
import { crowdOf, seededRandom, snapshotOf } from './snapshots.ts'

const SETTINGS = { seed: 3, concurrency: 8 }
const DAY_MS = 86_400_000

function composites(): Snapshot {
  const work = [
    { id: 'm1', role: 'conductor', calls: 30, cost: 1e6, meanLatencyMs: 300 },
    { id: 'm2', role: 'expert', calls: 19, cost: 2e8, meanLatencyMs: 1500 },
    { id: 'm3', role: 'expert', calls: 1, cost: null, meanLatencyMs: 900 },
    { id: 'x1', role: 'tool', calls: 1, cost: 0, meanLatencyMs: 20 },
  ]
  const preferences = { outcome: 1, cost: 0.5, latency: 0.5, tools: { x1: 1 } }
  const members = ['m2', 'm3']
  const trainedOn = (same, related) => ({ kindLabel: 'router', members, trainedOn: { same, related } })
  const snapshot = snapshotOf(
    {
      m1: { runs: 'pfppfp ppfpfp', facts: { family: 'f1', local: true, unknownCalls: 1, maxOutputTokens: 8192 } },
      m2: { runs: 'ppppfp ppppfp', usd: 0.2, facts: { family: 'f1', price: { input: 9, output: 9 }, priceList: 'p1' } },
      m3: { runs: 'pfpffp pfppfp', usd: null, facts: { kindLabel: 'device', price: { input: 0.25, output: 1 } } },
      r1: { runs: 'ppppfp ppppfp', usd: 0.05, facts: { ...trainedOn(1, 0), policyVersion: 2 } },
      r2: { runs: 'ppfpfp ppfpfp', facts: trainedOn(0, 6) },
      c1: { runs: 'ppfpfp ppfpfp', facts: { kindLabel: 'cascade', members, accept: 'agree' } },
      c2: { runs: 'ppfpfp ppfpfp', facts: { kindLabel: 'cascade', members, accept: 'verify' } },
      o1: { runs: 'ppfpfp ppfpfp', facts: { kindLabel: 'orchestrator', members, conductor: 'm1', preferences, work } },
    },
    {
      settings: { ...SETTINGS, judge: 'm2', user: 'm1', tools: ['x1'], preferences, constraints: { localOnly: true } },
      budget: 5e9,
      notes: '1 + 1',
      reused: { from: 'ev_0', episodes: 12, models: [{ model: 'm1', episodes: 12, reason: null }], summaryOnly: false },
      finishedAt: Date.UTC(2027, 0, 15) + 24 * DAY_MS,
    },
  )
  const check = { accepted: 9, acceptedWrong: 1, rejected: 3, rejectedRight: 2 }
  const counts = { callsBy: { m2: 1200, m3: 7 }, costBy: { m2: 3e8 }, toolCalls: { x2: 1 }, unjudged: 1, check }
  const remarks = { repairs: { think_tags: 2 }, warnings: { 'Its window is full.': 1 } }
  for (const model of snapshot.models) snapshot.totals.set(model, { ...emptyTotals(), ...counts, ...remarks })
  Object.assign(snapshot.suite, { distractors: ['x2'], writtenBy: 'm2', size: 11 })
  snapshot.spent.estimatedCalls = 1
  return snapshot
}

/** Two cheap models that are mostly right, and wrong in different ways, before a dear one. */
function withCascade(changes: Partial<Snapshot> = {}): Snapshot {
  const random = seededRandom(2)
  const runs = (rate) => Array.from({ length: 400 }, () => (random() < rate ? 'p' : 'f')).join('')
  const snapshot = snapshotOf(
    { m1: { runs: runs(0.8) }, m2: { runs: runs(0.8) }, m3: { runs: runs(0.95), usd: 0.1 } },
    changes,
  )
  for (const [index, episode] of snapshot.episodes.entries())
    episode.answer = episode.status === 'passed' ? 0 : index + 1
  return snapshot
}

export function reportGallery(): Record<string, Snapshot> {
  const racers = {
    m1: { runs: 'p'.repeat(120) },
    m2: { runs: 'p'.repeat(120), usd: 1 },
    m3: { runs: 'f'.repeat(120), usd: 1e-5 },
  }
  const leftOut = [{ model: 'm2', tasks: 6, repetitions: 1 }]
  const gallery = {
    composites: composites(),
    cascade: withCascade(),
    crowd: snapshotOf(Object.fromEntries(Object.values(crowdOf(18, 6, 3)).map((one, index) => [`m${index}`, one]))),
    close: snapshotOf(
      { m1: { runs: 'p'.repeat(30), usd: 1 }, m2: { runs: `f${'p'.repeat(29)}` } },
      { detail: 'summary' },
    ),
    unranked: snapshotOf(
      { m1: { runs: 'pppppe pppppe' }, m2: { runs: 'pfffff pfffff' } },
      { status: 'stopped', reason: 'It ran out.' },
    ),
    failing: snapshotOf({ m1: { runs: 'fff' }, m2: { runs: 'fff', usd: null } }, { status: 'cancelled' }),
    running: snapshotOf({ m1: { runs: 'pf-' } }, { status: 'running' }),
    baselines: snapshotOf(
      { 'baseline/b1': { runs: 'pp', usd: 0 }, 'baseline/b2': { runs: 'ff', usd: 0 } },
      { fromClone: true },
    ),
    leftOut: snapshotOf({ m1: { runs: 'ppppfp pppppp' }, m2: { runs: 'pfpfpf ------' } }, { leftOut }),
    imported: snapshotOf({ m1: { runs: 'pfp' }, m2: { runs: 'pp-' } }, { importedFrom: ROWS_SOURCE, facts: [] }),
    race: snapshotOf(racers, { race: { within: 0.1 } }),
    undecided: snapshotOf(
      { m1: { runs: 'pf--' }, m2: { runs: 'pe--' } },
      { race: { within: 0.025 }, status: 'stopped' },
    ),
  }
  for (const snapshot of Object.values(gallery)) {
    snapshot.suite = { ...snapshot.suite, id: 's1', description: snapshot.importedFrom ? ROWS_DESCRIPTION : '' }
    snapshot.tasks = snapshot.tasks.map(({ id }) => ({ id, summary: id, prompt: id }))
    for (const episode of snapshot.episodes) episode.diagnosis &&= { kind: episode.diagnosis.kind, text: 'd1' }
  }
  return gallery
}
