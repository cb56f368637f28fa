// How often a saving is claimed on simulated models, and how often the choice then loses more than it may.

import { DEFAULT_WITHIN, SLACK } from '../../src/scoring/savings/margins.ts'
import { replayChain } from '../../src/scoring/savings/outcomes.ts'
import { mean } from '../../src/scoring/statistics.ts'
import {
  INDEPENDENT,
  matrixOf,
  savingOn,
  simulateTable,
  tableOfNoise,
  withAll,
} from '../../test/support/simulated-answers.ts'
import { verdict } from '../verdict.ts'

const EVALUATIONS = 300
const NEW_TASKS = 50_000

const cheap = withAll(
  { a: INDEPENDENT.a, b: INDEPENDENT.b, c: { ...INDEPENDENT.b, costUsd: 0.0003 } },
  { accuracy: 0.75 },
)
const withCheap = (changes: object) => (tasks: number, seed: number) =>
  simulateTable({ large: INDEPENDENT.large, ...withAll(cheap, changes) }, tasks, seed)

const WORLDS = {
  'six cheap models, each 4 points worse': (tasks: number, seed: number) => tableOfNoise(0.04, tasks, seed),
  'cheap models that share their mistakes, and a lax check': withCheap({ commonMistakes: 1, falseAccepts: 0.3 }),
  'cheap models whose mistakes differ, and a lax check': withCheap({ falseAccepts: 0.3 }),
}

export function simulateClaims(): void {
  for (const [name, tableOf] of Object.entries(WORLDS)) {
    const fresh = matrixOf(tableOf(NEW_TASKS, 2 ** 30))
    function trueScore(accept: 'agree' | 'verify', models: string[]): number {
      const chain = { accept, members: models.map((model) => fresh.models.indexOf(model)) }
      return mean(Array.from({ length: NEW_TASKS }, (_, row) => Number(replayChain(fresh, chain, row).passed)))
    }
    for (const tasks of [150, 500]) {
      const savings = Array.from({ length: EVALUATIONS }, (_, seed) => savingOn(tableOf(tasks, seed)))
      const claims = savings.filter(({ chosen }) => chosen)
      const wrong = claims.filter(({ chosen, best }) => {
        const score = trueScore(chosen.kind === 'verify' ? 'verify' : 'agree', chosen.models)
        return trueScore('agree', [best.model]) - score > DEFAULT_WITHIN + SLACK
      })
      const figure = `${claims.length} claims in ${EVALUATIONS} evaluations, ${wrong.length} of them false`
      verdict(`SIMULATED ${name}, ${tasks} tasks`, figure, 'false in at most 5%', wrong.length <= 0.05 * EVALUATIONS)
    }
  }
}
