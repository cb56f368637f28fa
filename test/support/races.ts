// Races on tables of outcomes: through the function that the server uses, or through a server with models that replay them.
import { toNano } from '../../src/core/money.ts'
import type { RacedEpisode } from '../../src/scoring/race/entrants.ts'
import { type RaceResult, raceResult } from '../../src/scoring/race/result.ts'
import { raceOrder, replayRace } from '../../src/scoring/race/rounds.ts'
import { EPSILON, sum } from '../../src/scoring/statistics.ts'
import { say } from './stand-in.ts'

export interface OutcomeRow {
  id: string
  /** A `correct` of null is an error. */
  outcomes: Record<string, { correct: boolean | null; costUsd: number }>
}

export function episodesIn(rows: OutcomeRow[], models: string[]): RacedEpisode[] {
  return rows.flatMap(({ id, outcomes }) =>
    models.map((model): RacedEpisode => {
      const { correct, costUsd } = outcomes[model]
      const slot = { model, task: id, variant: null, repetition: 1 }
      if (correct === null) return { ...slot, status: 'error', cost: 0 }
      return { ...slot, status: correct ? 'passed' : 'failed', cost: toNano(costUsd) }
    }),
  )
}

export function raceShapeOf(rows: OutcomeRow[], models: string[], seed = 0, within = 0.02) {
  const ids = rows.map(({ id }) => id)
  return { models, tasks: raceOrder(ids, seed), repetitions: 1, within }
}

/** The result that a server would show, from only the episodes that it would have run, and what those cost. */
export function raceOn(rows: OutcomeRow[], models: string[], seed = 0): { race: RaceResult; spentUsd: number } {
  const [shape, all] = [raceShapeOf(rows, models, seed), episodesIn(rows, models)]
  const run = replayRace(shape, all).entrants.flatMap(({ episodes, allotted }) => episodes.slice(0, allotted).flat())
  return { race: raceResult(shape, run), spentUsd: sum(run.map(({ cost }) => cost)) / 1e9 }
}

/** What a full run finds: the models within 2 points of the best, the cheapest first, and what it costs. */
export function fullRunOn(rows: OutcomeRow[], models: string[]): { within: string[]; spentUsd: number } {
  const totals = models.map((model) => ({
    model,
    score: rows.filter(({ outcomes }) => outcomes[model].correct).length / rows.length,
    cost: sum(rows.map(({ outcomes }) => outcomes[model].costUsd)),
  }))
  const best = Math.max(...totals.map(({ score }) => score))
  const within = totals.filter(({ score }) => score >= best - 0.02 - EPSILON).sort((a, b) => a.cost - b.cost)
  return { within: within.map(({ model }) => model), spentUsd: sum(totals.map(({ cost }) => cost)) }
}

export function questionsFor(rows: OutcomeRow[]) {
  return rows.map(({ id }, index) => ({ id, question: `Is row ${index} solved?`, answer: 'yes' }))
}

export function rowAskedIn(rows: OutcomeRow[], { messages }): OutcomeRow {
  return rows[Number(JSON.stringify(messages).match(/Is row (\d+) solved/)[1])]
}

/** A stand-in's reply with this outcome, whose cost it states as a provider may. */
export function replyWith({ correct, costUsd }: OutcomeRow['outcomes'][string]) {
  const usage = { prompt_tokens: 10, completion_tokens: 3, total_tokens: 13, cost: costUsd }
  return { message: say(`Answer: ${correct ? 'yes' : 'no'}`), usage }
}
