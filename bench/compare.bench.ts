// How often `compare` fails an agent that has not changed, and one that has lost 20 points. The agents are simulated.
import { gateFailureRate, type Scenario } from '../test/support/simulated-agents.ts'
import { verdict } from './verdict.ts'

const TRIALS = 2000
const RATES = [0.5, 0.7, 0.9]
const STEADY_SHARES = [1, 0.8, 0.5, 0]
const BREAKS: Scenario['breaks'][] = ['tasks', 'episodes']

const percent = (share: number): string => `${(share * 100).toFixed(1)}%`

function falseAlarms(tasks: number, repetitions: number, models: number): void {
  const size = { tasks, repetitions, models, drop: 0, breaks: 'tasks' } as const
  // An unchanged agent whose tasks are all steady cannot differ from itself.
  const shares = STEADY_SHARES.filter((steady) => steady < 1)
  const rates = RATES.flatMap((rate) => shares.map((steady) => gateFailureRate({ ...size, rate, steady }, TRIALS)))
  const worst = Math.max(...rates)
  verdict(
    `${models} × ${tasks} tasks × ${repetitions}, unchanged and failed`,
    percent(worst),
    'at most 5%',
    worst <= 0.05,
  )
}

/** The least, over the base's rates and the kinds of drop. */
function power(tasks: number, repetitions: number, steady: number): number {
  const size = { tasks, repetitions, steady, models: 1, drop: 0.2 }
  return Math.min(
    ...RATES.flatMap((rate) => BREAKS.map((breaks) => gateFailureRate({ ...size, rate, breaks }, TRIALS))),
  )
}

const SIZES: [tasks: number, repetitions: number][] = [
  [20, 2],
  [50, 1],
  [50, 2],
  [50, 3],
  [50, 5],
  [100, 2],
]

for (const [tasks, repetitions] of SIZES) {
  falseAlarms(tasks, repetitions, 1)
  const powers = STEADY_SHARES.map((steady) => power(tasks, repetitions, steady))
  const figures = STEADY_SHARES.map((steady, index) => `${percent(powers[index] ?? 0)} with ${steady * 100}% steady`)
  const label = `${tasks} tasks × ${repetitions}, a drop of 20 points caught`
  // From three repetitions on, even an agent with no steady task should be caught. Smaller sizes have no target.
  if (tasks === 50 && repetitions >= 3) verdict(label, figures.join(', '), 'at least 80%', Math.min(...powers) >= 0.8)
  else console.log(`        ${label}: ${figures.join(', ')}`)
}
falseAlarms(50, 2, 8)
