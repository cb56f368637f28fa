import type { Redactor } from '../../reports/redaction.ts'
import { redactorOf } from '../../reports/redaction.ts'
import type { ModelFacts, ReportedEpisode, Snapshot } from '../../reports/snapshot.ts'
import { addTally, emptyTotals } from '../../reports/snapshot.ts'
import type { Diagnosis } from '../core/episode-result.ts'
import { ApiError } from '../core/errors.ts'
import type { Pin, Plan } from '../core/plan.ts'
import { privateParamValues } from '../models/params.ts'
import type { ModelSpec } from '../models/spec.ts'
import { baseUrlOf, paramsOf } from '../models/spec.ts'
import { kindOf } from '../routing/kinds.ts'
import { trainedOn } from '../routing/router/seen.ts'
import type { Services } from '../routing/services.ts'
import { episodePages } from '../store/episodes.ts'
import { type EvaluationRow, getPlan } from '../store/evaluations.ts'
import { memberUsageOf, spendingOf, unknownCallsOf } from '../store/spending.ts'
import type { Store } from '../store/store.ts'
import { loadSuite } from '../suites/catalog.ts'
import type { Suite } from '../suites/suite.ts'

/** Returns the first of equal values each time, so that 100,000 episodes share their few names and diagnoses. */
function createInterner<Value>(): (key: string, value: Value) => Value {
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
  const episodes: ReportedEpisode[] = []
  const [sameName, sameDiagnosis] = [createInterner<string>(), createInterner<Diagnosis>()]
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

function factsOf(pin: Pin, { settings }: Plan): ModelFacts {
  const spec = pin.spec as ModelSpec
  const { price, priceList, pinnedAt } = pin
  const common = { id: spec.id, kind: spec.kind, family: spec.family, price, priceList, pricedAt: pinnedAt }
  return { ...common, ...kindOf(spec).facts?.(spec, pin, settings) }
}

/** All that a report shows, with whatever `detail` rules out already gone. */
export async function takeSnapshot({ store, ledger }: Services, row: EvaluationRow, detail: Detail): Promise<Snapshot> {
  const { id, name, notes, status, reason, createdAt, finishedAt, repetitions, budget, models } = row
  const [plan] = await Promise.all([getPlan(store, id), ledger.flush()])
  const { settings, selection, importedFrom } = plan
  const redact = redactorFor(detail, plan)
  const { suite, tasks } = describeSuite(row, await findSuite(store, row.suite, row.suiteVersion), plan)
  const spent = await spendingOf(store, id)
  const unknownCalls = spent.unknownCalls > 0 ? await unknownCallsOf(store, id) : undefined
  const describeModel = async (facts: ModelFacts): Promise<ModelFacts> => ({
    ...facts,
    unknownCalls: unknownCalls?.get(facts.id),
    trainedOn: await trainedOn(store, facts.id, plan, row.suite, tasks),
    work: facts.conductor ? await memberUsageOf(store, id, facts.id) : undefined,
  })
  return {
    ...{ id, name, notes, status, createdAt, finishedAt, repetitions, budget, models, detail },
    ...{ settings, selection, importedFrom, suite },
    tasks: detail === 'full' ? tasks : plan.tasks.map((task) => ({ id: task })),
    ...(await readResults(store, row, redact)),
    reason: reason && redact.text(reason),
    spent,
    facts: await Promise.all(Object.values(plan.pins).map((pin) => describeModel(factsOf(pin, plan)))),
  }
}

export type Detail = Snapshot['detail']

/** Undefined once the suite is removed, or an upgrade has replaced a built-in one. Results outlive their suite. */
export function findSuite(store: Store, id: string, version?: string): Promise<Suite | undefined> {
  return loadSuite(store, id, version).catch((error: unknown) => {
    if (error instanceof ApiError && ['suite_changed', 'suite_not_found'].includes(error.code)) return undefined
    throw error
  })
}

export function redactorFor(detail: Detail, { pins }: Plan): Redactor {
  const specs = Object.values(pins).map(({ spec }) => spec as ModelSpec)
  const hosts = specs.flatMap((spec) => baseUrlOf(spec) ?? []).map((url) => new URL(url).hostname)
  const values = specs.flatMap((spec) => privateParamValues(paramsOf(spec)))
  // What is also a model's id is on the page anyway, and messages read badly without it.
  const unlessModelId = (words: string[]): Set<string> => new Set(words.filter((word) => !Object.hasOwn(pins, word)))
  return redactorOf(detail, unlessModelId(hosts), unlessModelId(values))
}
