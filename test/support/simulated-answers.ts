// Simulated models that answer tasks, with a cost and a check's verdict for each answer.
import { seededRandom } from '../../src/core/random.ts'
import { ChainSearch } from '../../src/scoring/savings/chains.ts'
import { chainTrials, choose } from '../../src/scoring/savings/choose.ts'
import { DEFAULT_WITHIN } from '../../src/scoring/savings/margins.ts'
import { hashAnswer, toColumn, toMatrix } from '../../src/scoring/savings/outcomes.ts'
import { type Saving, savingOf } from '../../src/scoring/savings/saving.ts'

export interface SimulatedModel {
  accuracy: number
  costUsd: number
  /** The chance that a wrong answer is the one that other models give too. */
  commonMistakes?: number
  /** The chance that the check accepts a wrong answer. */
  falseAccepts?: number
}

export type World = Record<string, SimulatedModel>

/** Two cheap models whose mistakes differ, a dear one, and one that is good for nothing. */
export const INDEPENDENT: World = {
  large: { accuracy: 0.95, costUsd: 0.01 },
  poor: { accuracy: 0.3, costUsd: 0.02 },
  b: { accuracy: 0.85, costUsd: 0.0002 },
  a: { accuracy: 0.85, costUsd: 0.0001 },
}

export function withAll(world: World, changes: Partial<SimulatedModel>): World {
  return Object.fromEntries(Object.entries(world).map(([id, model]) => [id, { ...model, ...changes }]))
}

/** A table for training. Its prompts have no word in common, and say nothing of the outcomes. */
export function simulateTable(world: World, tasks: number, seed = 0) {
  const random = seededRandom(seed)
  const word = (): string => Array.from({ length: 6 }, () => String.fromCharCode(97 + random() * 26)).join('')
  return Array.from({ length: tasks }, (_, task) => {
    const outcomes = Object.entries(world).map(
      ([id, { accuracy, costUsd, commonMistakes = 0, falseAccepts = 0 }], index) => {
        const correct = random() < accuracy
        const answer = String(7_000_000 + 100 * task + (correct ? 0 : 1 + (random() < commonMistakes ? 0 : 1 + index)))
        return [id, { correct, costUsd, answer, verified: correct || random() < falseAccepts }] as const
      },
    )
    return { id: `t${task}`, prompt: `${word()} ${word()} ${word()}`, outcomes: Object.fromEntries(outcomes) }
  })
}

type Table = ReturnType<typeof simulateTable>

export function matrixOf(table: Table) {
  const models = Object.keys(table[0].outcomes)
  const columns = models.map((model) =>
    toColumn(
      table.map(({ outcomes: { [model]: one } }) => ({
        passed: one.correct,
        cost: one.costUsd * 1e9,
        answer: hashAnswer(one.answer),
        verified: one.verified,
      })),
    ),
  )
  const places = table.map(({ id }) => ({ task: Number(id.slice(1)), cluster: Number(id.slice(1)) }))
  return toMatrix(models, columns, places)
}

/** What a report would say of this table. */
export function savingOn(table: Table, accepts: ('agree' | 'verify')[] = ['agree', 'verify']): Saving {
  const search = new ChainSearch(matrixOf(table))
  const trials = chainTrials(search, accepts, DEFAULT_WITHIN)
  return savingOf(search, trials, choose(search, trials, DEFAULT_WITHIN), DEFAULT_WITHIN)
}

/**
 * Six cheap models that are each this far behind the best, by chance. Their answers are missing and the check accepts
 * everything, so every cheaper choice loses that much.
 */
export function tableOfNoise(gap: number, tasks: number, seed: number): Table {
  const cheap = [1, 2, 3, 4, 5, 6].map((index) => [
    `cheap-${index}`,
    { accuracy: 0.9 - gap, costUsd: 0.001 + index / 1e4 },
  ])
  const world = withAll({ large: { accuracy: 0.9, costUsd: 0.01 }, ...Object.fromEntries(cheap) }, { falseAccepts: 1 })
  const table = simulateTable(world, tasks, seed)
  for (const { outcomes } of table) for (const outcome of Object.values(outcomes)) outcome.answer = null
  return table
}
