// A sequential test of whether a rival leads a model by more than a margin, over all of a suite's tasks. It bets on each
// task's difference, with tasks drawn without replacement. Under its null hypothesis each side's wealth is a
// supermartingale, so by Ville's inequality it ever reaches a threshold T with a chance of at most 1/T.

/** The shares of wealth that are staked. The best one depends on the true lead, so the test averages over several. */
const STAKES = [0.2, 0.4, 0.6, 0.8]

/** A lead of exactly the margin is within it, whatever the rounding. */
const TOLERANCE = 1e-6

export interface TestRules {
  /** How many tasks a full run has. */
  tasks: number
  within: number
  threshold: number
}

interface Bettor {
  stake: number
  wealth: number
}

export interface MarginTest {
  tasks: number
  /** The sum of the rival's leads so far. */
  total: number
  /** They bet that the model is behind by more than the margin, and that it is not. */
  behindBets: Bettor[]
  withinBets: Bettor[]
  verdict: 'open' | 'behind' | 'within'
}

export function createMarginTest(): MarginTest {
  const bettors = (): Bettor[] => STAKES.map((stake) => ({ stake, wealth: 1 }))
  return { tasks: 0, total: 0, behindBets: bettors(), withinBets: bettors(), verdict: 'open' }
}

/** How much more the rival must gain on the remaining tasks to lead by the margin in the end. */
function shortfallOf({ total }: MarginTest, { tasks, within }: TestRules): number {
  return tasks * within + TOLERANCE - total
}

/** Pays each bettor this gain on its stake, and returns their mean wealth. A gain is never under -1. */
function settle(bettors: Bettor[], gain: number): number {
  let total = 0
  for (const bettor of bettors) {
    bettor.wealth *= 1 + bettor.stake * gain
    total += bettor.wealth
  }
  return total / bettors.length
}

function bet(test: MarginTest, rules: TestRules, lead: number): void {
  const needed = shortfallOf(test, rules) / (rules.tasks - test.tasks)
  if (settle(test.behindBets, (lead - needed) / (1 + needed)) >= rules.threshold) test.verdict = 'behind'
  else if (settle(test.withinBets, (needed - lead) / (1 - needed)) >= rules.threshold) test.verdict = 'within'
}

/** Adds the next task. `lead` is the rival's pass rate on it less the model's, from -1 to 1. */
export function observeLead(test: MarginTest, rules: TestRules, lead: number): void {
  if (test.verdict === 'open') bet(test, rules, lead)
  test.tasks += 1
  test.total += lead
  // Once the remaining tasks cannot change the answer it is certain, and replaces what the bets found.
  const [shortfall, remaining] = [shortfallOf(test, rules), rules.tasks - test.tasks]
  if (shortfall >= remaining) test.verdict = 'within'
  else if (shortfall <= -remaining) test.verdict = 'behind'
}
