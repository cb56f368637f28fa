import { type Env, ledgerOf, storeOf } from '../../durable/env.ts'
import { trainedOn } from '../../routing/router/seen.ts'
import type { Pin, Plan } from '../../scoring/plan.ts'
import type { Redactor } from '../../scoring/redaction.ts'
import type { Diagnosis } from '../../scoring/result.ts'
import type { ModelFacts, Outcome, Snapshot } from '../../scoring/snapshot.ts'
import { addTally, emptyTotals } from '../../scoring/totals.ts'
import { episodePages } from '../../store/episodes.ts'
import { type EvaluationRow, getPlan } from '../../store/evaluations.ts'
import { spendingOf, unknownCallsOf } from '../../store/spending.ts'
import type { Store } from '../../store/store.ts'
import { workOf } from '../../store/work.ts'
import type { Suite } from '../../suites/suite.ts'
import { type Detail, findSuite, redactorFor } from './access.ts'
import { factsOf } from './facts.ts'

/** Returns the first of equal values each time, so that 100,000 episodes share their few names and diagnoses. */
function sharing<Value>(): (key: string, value: Value) => Value {
  const known = new Map<string, Value>()
  return (key, value) => {
    if (!known.has(key)) known.set(key, value)
    return known.get(key) ?? value
  }
}

async function readResults(
  store: Store,
  row: EvaluationRow,
  redact: Redactor,
): Promise<Pick<Snapshot, 'episodes' | 'totals'>> {
  const totals = new Map(row.models.map((model) => [model, emptyTotals()]))
  const episodes: Outcome[] = []
  const [sameName, sameDiagnosis] = [sharing<string>(), sharing<Diagnosis>()]
  for await (const page of episodePages(store, row.id)) {
    for (const { id, model, task, variant, repetition, status, turns, cost, latencyMs, tally, ...rest } of page) {
      const sums = totals.get(model)
      // An extension may have added a model since the row was read.
      if (!sums) continue
      addTally(sums, { ...tally, warnings: tally.warnings?.map(redact.text) })
      const shown = redact.diagnosis(rest.diagnosis)
      const diagnosis = shown && sameDiagnosis(shown.kind + shown.text, shown)
      episodes.push({
        id,
        model: sameName(model, model),
        task: sameName(task, task),
        variant,
        repetition,
        status,
        turns,
        cost,
        latencyMs,
        diagnosis,
      })
    }
  }
  return { episodes, totals }
}

function describeSuite(row: EvaluationRow, suite: Suite | undefined, plan: Plan): Pick<Snapshot, 'suite' | 'tasks'> {
  const identity = { id: row.suite, version: row.suiteVersion }
  const known = new Map(suite?.tasks.map((task) => [task.id, task]))
  const tasks = plan.tasks.map((id) => {
    const { name, summary, prompt } = known.get(id) ?? {}
    return { id, name, summary, prompt }
  })
  if (!suite) return { tasks, suite: { ...identity, description: '', size: tasks.length, distractors: [] } }
  const { description, maxTurns, distractors, writtenBy } = suite
  const facts = { description, size: suite.tasks.length, maxTurns, distractors, writtenBy }
  return { tasks, suite: { ...identity, ...facts, isQuestions: suite.kind === 'questions' } }
}

/** All that a report shows, with whatever `detail` rules out already gone. */
export async function takeSnapshot(env: Env, row: EvaluationRow, detail: Detail): Promise<Snapshot> {
  const store = storeOf(env)
  const { id, name, notes, status, reason, createdAt, finishedAt, repetitions, budget, models } = row
  const [plan] = await Promise.all([getPlan(store, id), ledgerOf(env).ship()])
  const { settings, selection, importedFrom } = plan
  const redact = redactorFor(detail, plan)
  const { suite, tasks } = describeSuite(row, await findSuite(store, row.suite, row.suiteVersion), plan)
  const spent = await spendingOf(store, id)
  const unknownCalls = spent.unknownCalls > 0 ? await unknownCallsOf(store, id) : undefined
  const describeModel = async (pin: Pin): Promise<ModelFacts> => ({
    ...factsOf(pin, plan),
    unknownCalls: unknownCalls?.get(pin.spec.id),
    trainedOn: await trainedOn(store, pin.spec.id, plan, row.suite, tasks),
    work: await workOf(store, id, pin),
  })
  return {
    ...{ id, name, notes, status, createdAt, finishedAt, repetitions, budget, models, detail },
    ...{ settings, selection, importedFrom, suite },
    tasks: detail === 'full' ? tasks : plan.tasks.map((task) => ({ id: task })),
    ...(await readResults(store, row, redact)),
    reason: reason && redact.text(reason),
    spent,
    facts: await Promise.all(Object.values(plan.pins).map(describeModel)),
  }
}
