import { quantile } from '../../src/scoring/statistics.ts'
import { type Scenario, simulateTrial, verdictRate } from '../../test/support/simulated-trials.ts'
import { verdict } from '../verdict.ts'

const RUNS = 500
const LENGTH_RUNS = 60
const WITHIN = 0.02

const steady = (share: number, rate: number, episodes = 4000): Scenario['phases'] => [{ episodes, share, rate }]
const hides =
  (name: string): Scenario['missing'] =>
  (arm, passed) =>
    arm === name && !passed ? 0.3 : 0

const TRAFFIC: Record<string, Pick<Scenario, 'phases'> & { hidesFailures?: true }> = {
  'a share of 10%, 90% passing': { phases: steady(0.1, 0.9) },
  'a share of 50%, 90% passing': { phases: steady(0.5, 0.9) },
  'a share of 50%, 50% passing': { phases: steady(0.5, 0.5) },
  'a share of 10%, 100% passing': { phases: steady(0.1, 1) },
  'the share goes from 10% to 80% as passing goes from 60% to 95%': {
    phases: [...steady(0.1, 0.6, 2000), ...steady(0.8, 0.95, 2000)],
  },
  'the same, as passing goes from 95% to 60%': { phases: [...steady(0.1, 0.95, 2000), ...steady(0.8, 0.6, 2000)] },
  "30% of one arm's failures are never reported": { phases: steady(0.5, 0.9), hidesFailures: true },
}

export function simulateErrors(): void {
  console.log(`\nSIMULATED: ${RUNS} trials of 4,000 episodes each, with a look after every outcome`)
  for (const [name, { phases, hidesFailures }] of Object.entries(TRAFFIC)) {
    const rateOf = (wanted: string, within: number, difference: number, hiding: string): number =>
      verdictRate(wanted, { within, difference, phases, missing: hidesFailures && hides(hiding) }, RUNS)
    const rates = [
      rateOf('safe', WITHIN, -WITHIN - 1e-4, 'candidate'),
      rateOf('worse', WITHIN, 0, 'control'),
      rateOf('worse', 0, 0, 'control'),
    ]
    const [safe, worse, strict] = rates.map((rate) => `${(100 * rate).toFixed(1)}%`)
    const text = `just outside 2 points and called safe ${safe}; equal and called worse ${worse}, or ${strict} with no margin`
    verdict(name, text, 'at most 5%', Math.max(...rates) <= 0.05)
  }
}

export function simulateLengths(): void {
  console.log(`\nSIMULATED: the episodes to a verdict, as the median and the 90th percentile of ${LENGTH_RUNS} trials`)
  const cases = [
    [0.9, 0, 0.02],
    [0.9, 0, 0.05],
    [0.7, 0, 0.05],
    [0.98, 0, 0.02],
    [0.9, 0.03, 0.02],
    [0.9, -0.1, 0.02],
    [0.9, -0.3, 0.02],
  ]
  for (const [rate, difference, within] of cases) {
    const shown = [0.1, 0.5].map((share) => {
      const scenario = { within, difference, phases: steady(share, rate, 200_000) }
      const lengths = Float64Array.from(
        { length: LENGTH_RUNS },
        (_, seed) => simulateTrial(scenario, seed + 1).episodes,
      )
      return `at a share of ${share}: ${[0.5, 0.9].map((at) => quantile(lengths.sort(), at).toFixed(0)).join(', ')}`
    })
    console.log(`Control ${rate}, difference ${difference}, margin ${within}; ${shown.join('; ')}`)
  }
}
