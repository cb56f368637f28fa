// Snapshots made from plain values, for tests and benchmarks of what a report says.

import type { ModelFacts, ReportedEpisode, Snapshot } from '../../reports/snapshot.ts'
import type { Diagnosis } from '../../src/core/episode-result.ts'

export interface StandIn {
  /** A word for each repetition, and in it a letter for each task: `p` passed, `f` failed, `e` error, `-` not run. */
  runs: string
  /** Of one episode. */
  usd?: number | null
  facts?: Partial<ModelFacts>
}

const STATUSES = { p: 'passed', f: 'failed', e: 'error' } as const

const FAILURES: Diagnosis[] = [
  { kind: 'wrong_choice', text: 'booked Miradouro Azul, 4 stars, 129; expected Varanda do Tejo, 3 stars, 84' },
  { kind: 'missing_step', text: 'never booked Paris to Amsterdam on 10 April, 72' },
  { kind: 'wrong_detail', text: 'booked Varanda do Tejo, 3 stars, 84 with notti 3 instead of 2' },
  { kind: 'turn_limit', text: 'was still going at the limit of 14 turns' },
]

function episodesOf(model: string, { runs, usd = 0.001 }: StandIn, index: number): ReportedEpisode[] {
  return runs.split(' ').flatMap((run, repetition) =>
    [...run].flatMap((letter, task) => {
      const status = STATUSES[letter]
      if (!status) return []
      const fault = { kind: 'error', text: 'The endpoint answered 503.' }
      return {
        id: `ev_test.${index}.${task}.${repetition}`,
        model,
        task: `T${task + 1}`,
        variant: null,
        repetition: repetition + 1,
        status,
        turns: 4,
        cost: usd === null ? null : Math.round(usd * 1e9),
        latencyMs: 900 + 700 * index + 130 * (task % 7),
        diagnosis: { passed: null, failed: FAILURES[(task + (index % 2)) % FAILURES.length], error: fault }[status],
      }
    }),
  )
}

/** `snapshotOf({ small: { runs: 'ppf pff', usd: 0.001 } })` is one model on three tasks, twice. */
export function snapshotOf(standIns: Record<string, StandIn>, changes: Partial<Snapshot> = {}): Snapshot {
  const entries = Object.entries(standIns)
  const runs = entries[0][1].runs.split(' ')
  const episodes = entries.flatMap(([model, standIn], index) => episodesOf(model, standIn, index))
  const cost = episodes.reduce((total, episode) => total + (episode.cost ?? 0), 0)
  const unknownCalls = episodes.filter((episode) => episode.cost === null).length
  return {
    id: 'ev_test',
    name: null,
    notes: null,
    language: 'en',
    labels: new Map(),
    isPublic: false,
    takesBudget: entries.every(([, { usd }]) => usd !== null),
    status: 'done',
    reason: null,
    createdAt: Date.UTC(2027, 0, 15),
    finishedAt: Date.UTC(2027, 0, 15),
    repetitions: runs.length,
    settings: { seed: 0, concurrency: 16 },
    budget: null,
    spent: { cost, calls: episodes.length, unknownCalls, estimatedCalls: 0, judge: 0, user: 0 },
    detail: 'full',
    suite: {
      id: 'desk',
      version: '1',
      description: 'A travel desk.',
      size: runs[0].length,
      maxTurns: 14,
      distractors: [],
    },
    tasks: [...runs[0]].map((_, task) => ({
      id: `T${task + 1}`,
      summary: 'Book the right thing.',
      prompt: `Request ${task + 1}.`,
    })),
    models: Object.keys(standIns),
    facts: entries.map(([id, { usd, facts }]) => ({
      id,
      price: usd === null ? null : { input: 1, output: 4 },
      ...facts,
    })),
    totals: new Map(),
    episodes,
    ...changes,
  }
}

/** Mulberry32: the same seed gives the same numbers. */
export function seededRandom(seed: number): () => number {
  let state = seed
  return () => {
    state = (state + 0x6d2b79f5) | 0
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state)
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32
  }
}

/** Stand-ins of every skill and price, some free and some unpriced, on tasks of every difficulty. */
export function crowdOf(models: number, tasks: number, repetitions: number, seed = 1): Record<string, StandIn> {
  const random = seededRandom(seed)
  const difficulty = Array.from({ length: tasks }, () => random() * 6 - 4)
  const sizes = ['mini', 'medium-instruct', 'large', 'extra-large-reasoning-preview', 'nano']
  const entries = Array.from({ length: models }, (_, index) => {
    const skill = random() * 4 - 1.5
    const run = () => difficulty.map((level) => (random() < 1 / (1 + Math.exp(level - skill)) ? 'p' : 'f')).join('')
    const usd = { 5: 0, 9: null }[index % 12]
    const runs = Array.from({ length: repetitions }, run).join(' ')
    return [
      `stand-in/${sizes[index % sizes.length]}-${index + 1}`,
      { runs, usd: usd === undefined ? 0.0005 * Math.exp(skill + random() * 2) : usd },
    ]
  })
  return Object.fromEntries(entries)
}
