// An episode's cost, from what the same setup cost on the same suite before.

import type { Plan } from '../../core/plan.ts'
import { mean } from '../../scoring/statistics.ts'
import { earlierEvaluations, taskCosts } from '../../store/episode-costs.ts'
import { getPlan } from '../../store/evaluations.ts'
import type { Store } from '../../store/store.ts'
import type { Suite, Task } from '../../suites/suite.ts'
import { findSetupChange } from '../setup-changes.ts'
import { addRanges, type CostRange, scaleRange } from './range.ts'
import { meanPromptLength, sampleTasks } from './sample.ts'

const SAMPLE_SIZE = 200

/** Fewer tasks say too little of any others. */
const MIN_TASKS = 3

/** The same tasks do not cost the same twice, so the range is never narrower than this on each side. */
const MIN_MARGIN = 0.2

/** How far the cost of tasks that were not measured, or of another version of the suite, is taken to stray. */
const UNMEASURED_FACTOR = 2

/** Stands for the instructions around a prompt, so that very short prompts give no wild ratios. */
const FRAME_LENGTH = 500

/** These may change a result, and barely change its cost. */
const COST_NEUTRAL = ['seed', 'variants', 'baseUrl', 'protocol', 'card', 'documents']

/** The mean, with two standard errors on each side. */
function rangeOfMean(costs: number[]): CostRange {
  const centre = mean(costs)
  const standardError = Math.sqrt(mean(costs.map((cost) => (cost - centre) ** 2)) / Math.max(1, costs.length - 1))
  const margin = Math.max(MIN_MARGIN * centre, 2 * standardError)
  return [Math.max(Math.min(...costs) * (1 - MIN_MARGIN), centre - margin), centre + margin]
}

/** The range for the mean of all `tasks`, of which `measured` stand for the share `covered`. */
function extrapolate(measured: Map<Task, number>, covered: number, tasks: Task[]): CostRange {
  const range = rangeOfMean([...measured.values()])
  const growth = (meanPromptLength(tasks) + FRAME_LENGTH) / (meanPromptLength([...measured.keys()]) + FRAME_LENGTH)
  const others = scaleRange(range, Math.min(1, growth) / UNMEASURED_FACTOR, Math.max(1, growth) * UNMEASURED_FACTOR)
  return addRanges([scaleRange(range, covered), scaleRange(others, 1 - covered)])
}

/** By model, the cost of a mean episode on `tasks`, judge and user included. A model without evidence has no entry. */
export async function costsFromEarlierEpisodes(
  store: Store,
  suite: Suite,
  plan: Plan,
  tasks: Task[],
  models: string[],
): Promise<Map<string, CostRange>> {
  const ranges = new Map<string, CostRange>()
  for (const { id, suiteVersion } of await earlierEvaluations(store, suite, models)) {
    if (ranges.size === models.length) break
    const earlier = await getPlan(store, id)
    const alike = models.filter((model) => !ranges.has(model) && !findSetupChange(earlier, plan, model, COST_NEUTRAL))
    if (alike.length === 0) continue

    const ran = new Set(earlier.tasks)
    const common = tasks.filter((task) => ran.has(task.id))
    const hasCommon = common.length >= Math.min(MIN_TASKS, tasks.length)
    const pool = hasCommon ? common : suite.tasks.filter((task) => ran.has(task.id))
    const sample = new Map(sampleTasks(pool, SAMPLE_SIZE).map((task) => [task.id, task]))
    const commonShare = hasCommon && suiteVersion === suite.version ? common.length / tasks.length : 0

    const costs = await taskCosts(store, id, alike, [...sample.keys()])
    for (const [model, ofModel] of Map.groupBy(costs, (row) => row.model)) {
      const measured = new Map<Task, number>()
      for (const { task, cost } of ofModel) {
        const sampled = sample.get(task)
        if (sampled && cost !== null) measured.set(sampled, cost)
      }
      if (measured.size < Math.max(ofModel.length, Math.min(MIN_TASKS, tasks.length))) continue
      ranges.set(model, extrapolate(measured, (commonShare * measured.size) / sample.size, tasks))
    }
  }
  return ranges
}
