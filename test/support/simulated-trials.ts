// Simulated live traffic, with a look at the trial's verdict after every outcome.
import { seededRandom } from '../../src/core/random.ts'
import { verdictOf } from '../../src/scoring/trial/results.ts'

export const totalsOf = (arm, fields = {}) => ({
  ...{
    period: 0,
    share: 0.5,
    arm,
    episodes: 0,
    graded: 0,
    passed: 0,
    errors: 0,
    unmeasured: 0,
    starts: 0,
    measuredStarts: 0,
    cost: 0,
    costSquares: 0,
  },
  ...{ draws: 0, drawsGraded: 0, drawsPassed: 0, ...fields },
})

export interface Scenario {
  within: number
  /** The candidate's pass rate less the control's. */
  difference: number
  /** Each has its own share, and its own pass rate of the control. */
  phases: { episodes: number; share: number; rate: number }[]
  /** The chance that this outcome is never reported. */
  missing?(arm: string, passed: boolean): number
}

/** The first verdict, and the episodes that it took. */
export function simulateTrial({ within, difference, phases, missing }: Scenario, seed: number, judge = verdictOf) {
  const random = seededRandom(seed)
  const totals = []
  let episodes = 0
  for (const [period, phase] of phases.entries()) {
    const [control, candidate] = ['control', 'candidate'].map((arm) => totalsOf(arm, { period, share: phase.share }))
    totals.push(control, candidate)
    for (let index = 0; index < phase.episodes; index++) {
      const row = random() < phase.share ? candidate : control
      const passed = random() < phase.rate + (row === candidate ? difference : 0)
      episodes += 1
      row.draws += 1
      if (missing && random() < missing(row.arm, passed)) continue
      row.drawsGraded += 1
      row.drawsPassed += Number(passed)
      const verdict = judge(totals, within)
      if (verdict !== 'undecided') return { verdict, episodes }
    }
  }
  return { verdict: 'undecided', episodes }
}

export function verdictRate(verdict: string, scenario: Scenario, runs: number, judge = verdictOf): number {
  const results = Array.from({ length: runs }, (_, seed) => simulateTrial(scenario, seed + 1, judge))
  return results.filter((result) => result.verdict === verdict).length / runs
}
