// Simulated agents whose true change is known, to measure how often `compare` fails a gate.
import { seededRandom } from '../../src/core/random.ts'
import { compareSides } from '../../src/evaluations/compare/compare.ts'
import type { ScoredEpisode } from '../../src/scoring/leaderboard.ts'

export interface Scenario {
  /** The base's true pass rate. */
  rate: number
  /** The share of tasks that always end the same way. The others pass by chance, at `rate`. */
  steady: number
  /** How far the head's true pass rate is below the base's. */
  drop: number
  /** Whether the drop breaks whole tasks, or loses single episodes anywhere. */
  breaks: 'tasks' | 'episodes'
  tasks: number
  repetitions: number
  models: number
}

function isGateFailed(
  { rate, steady, drop, breaks, tasks, repetitions, models }: Scenario,
  random: () => number,
): boolean {
  const base: ScoredEpisode[] = []
  const head: ScoredEpisode[] = []
  const loss = drop / rate
  for (let sample = 0; sample < models * tasks; sample++) {
    const [model, task] = [`model ${sample % models}`, `task ${Math.floor(sample / models)}`]
    const baseChance = random() < steady ? Number(random() < rate) : rate
    const kept = breaks === 'tasks' ? Number(random() >= loss) : 1 - loss
    for (let repetition = 1; repetition <= repetitions; repetition++) {
      const play = (chance: number): ScoredEpisode => {
        const status = random() < chance ? 'passed' : 'failed'
        return { model, task, repetition, variant: null, status, cost: null, latencyMs: 0 }
      }
      base.push(play(baseChance))
      head.push(play(baseChance * kept))
    }
  }
  const { data } = compareSides({ provenance: undefined, episodes: base }, { provenance: undefined, episodes: head })
  return data.some(({ verdict }) => verdict === 'worse')
}

/** The share of seeded trials in which some model is found `worse`. */
export function gateFailureRate(scenario: Scenario, trials: number): number {
  const random = seededRandom(1)
  return Array.from({ length: trials }, () => isGateFailed(scenario, random)).filter(Boolean).length / trials
}
