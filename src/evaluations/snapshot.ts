import { translateDiagnosis } from '../../reports/diagnosis.ts'
import { createRedactor, type Redactor } from '../../reports/redaction.ts'
import {
  addCheck,
  addTally,
  emptyTotals,
  type ModelFacts,
  type ReportedDiagnosis,
  type ReportedEpisode,
  type Snapshot,
} from '../../reports/snapshot.ts'
import { ApiError } from '../core/errors.ts'
import { type Pin, type Plan, ROWS_DESCRIPTION, ROWS_SOURCE } from '../core/plan.ts'
import { privateParamValues } from '../models/params.ts'
import { baseUrlOf, type ModelSpec, paramsOf } from '../models/spec.ts'
import { kindOf } from '../routing/kinds.ts'
import { trainedOn } from '../routing/router/seen.ts'
import type { Services } from '../routing/services.ts'
import { hashAnswer } from '../scoring/savings/outcomes.ts'
import { episodePages } from '../store/episodes.ts'
import { type EvaluationRow, getPlan } from '../store/evaluations.ts'
import { getRowIndexPart } from '../store/imported-rows.ts'
import { memberUsageOf, spendingOf, unknownCallsOf } from '../store/spending.ts'
import type { Store } from '../store/store.ts'
import { loadSuite } from '../suites/catalog.ts'
import type { Suite } from '../suites/suite.ts'
import { detailOf, isPublic } from './access.ts'
import { labelsOf } from './labels.ts'
import { takesBudget } from './plan.ts'

export type Detail = Snapshot['detail']

/** Interns values by key, so that 100,000 episodes hold one copy of each name and diagnosis. */
function createInterner<Value>(): (key: string, value: Value) => Value {
  const known = new Map<string, Value>()
  return (key, value) => {
    if (!known.has(key)) known.set(key, value)
    return known.get(key) ?? value
  }
}

async function readResults(
  store: Store,
  evaluation: EvaluationRow,
  plan: Plan,
  redact: Redactor,
): Promise<Pick<Snapshot, 'episodes' | 'totals'>> {
  const totals = new Map(evaluation.models.map((model) => [model, emptyTotals()]))
  const episodes: ReportedEpisode[] = []
  const [internName, internDiagnosis] = [createInterner<string>(), createInterner<ReportedDiagnosis>()]
  const tasks = new Set(plan.tasks)
  for await (const page of episodePages(store, evaluation.id)) {
    for (const row of page) {
      const { id, variant, repetition, status, turns, cost, latencyMs, tally } = row
      const sums = totals.get(row.model)
      // An extension may have added a model or tasks since the evaluation was read.
      if (!sums || !tasks.has(row.task)) continue
      addTally(sums, { ...tally, warnings: tally.warnings?.map(redact.text) })
      addCheck(sums, status, tally)
      const redacted = redact.diagnosis(translateDiagnosis(row.diagnosis, evaluation.language))
      const diagnosis = redacted && internDiagnosis(redacted.kind + redacted.text, redacted)
      const [model, task] = [internName(row.model, row.model), internName(row.task, row.task)]
      const [answer, verified] = [hashAnswer(tally.answer), tally.verified]
      episodes.push({
        id,
        model,
        task,
        variant,
        repetition,
        status,
        turns,
        cost,
        latencyMs,
        diagnosis,
        answer,
        verified,
        ...(tally.checkCost && { checkCost: tally.checkCost }),
      })
    }
  }
  return { episodes, totals }
}

/** Imported rows have no suite to give their prompts. */
async function describeRows(store: Store, row: EvaluationRow, plan: Plan): Promise<Pick<Snapshot, 'suite' | 'tasks'>> {
  const prompts = new Map(await getRowIndexPart(store, row.id, 'prompts'))
  const { suite, tasks } = describeSuite(row, undefined, plan)
  return {
    suite: { ...suite, description: ROWS_DESCRIPTION },
    tasks: tasks.map(({ id }) => ({ id, prompt: prompts.get(id) })),
  }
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
  const facts = { isProgram: plan.runsProgram, description, size: suite.tasks.length, maxTurns, distractors, writtenBy }
  const hasEarlierGrading = !plan.importedFrom && plan.gradingVersion !== suite.gradingVersion
  return { tasks, suite: { ...identity, ...facts, isQuestions: suite.kind === 'questions', hasEarlierGrading } }
}

function factsOf(pin: Pin, { settings }: Plan): ModelFacts {
  const spec = pin.spec as ModelSpec
  const { price, priceList, pinnedAt } = pin
  // Most models are reached at an address, so a report names the kind only of the others.
  const kindLabel = baseUrlOf(spec) ? undefined : spec.kind
  const common = { id: spec.id, kindLabel, family: spec.family, price, priceList, pricedAt: pinnedAt }
  return { ...common, ...kindOf(spec).facts?.(spec, pin, settings) }
}

/** Reads everything that a report shows, already redacted for this level of `detail`. */
export async function takeSnapshot({ store, ledger }: Services, row: EvaluationRow, detail: Detail): Promise<Snapshot> {
  const { id, name, notes, status, reason, createdAt, finishedAt, repetitions, budget, models } = row
  const plan = await getPlan(store, id)
  // The calls of copied episodes are under the evaluations that ran them.
  await ledger.flush(plan.reused ? {} : { evaluation: id })
  const { settings, selection, importedFrom, hasInlineSuite, reused, leftOut, race } = plan
  const redact = redactorForPlan(detail, plan)
  const { suite, tasks } =
    importedFrom === ROWS_SOURCE
      ? await describeRows(store, row, plan)
      : describeSuite(row, await findSuite(store, row.suite, row.suiteVersion), plan)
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
    ...{ settings, selection, importedFrom, hasInlineSuite, reused, leftOut, race, suite },
    language: row.language,
    labels: await labelsOf(store, models, plan),
    // An export may be asked for with more detail than the link shows.
    isPublic: isPublic(row) && detail === detailOf(row),
    takesBudget: takesBudget(plan.pins),
    fromClone: plan.fromClone,
    tasks: detail === 'full' ? tasks : plan.tasks.map((task) => ({ id: task })),
    ...(await readResults(store, row, plan, redact)),
    reason: reason && redact.text(reason),
    spent,
    facts: await Promise.all(Object.values(plan.pins).map((pin) => describeModel(factsOf(pin, plan)))),
  }
}

/** Undefined once the suite is removed, or an upgrade has replaced a built-in one. Results outlive their suite. */
function findSuite(store: Store, id: string, version?: string): Promise<Suite | undefined> {
  return loadSuite(store, id, version).catch((error: unknown) => {
    if (error instanceof ApiError && ['suite_changed', 'suite_not_found'].includes(error.code)) return undefined
    throw error
  })
}

/** A redactor that also knows the hosts and the private params of the plan's models. */
export function redactorForPlan(detail: Detail, { pins }: Plan): Redactor {
  const specs = Object.values(pins).map(({ spec }) => spec as ModelSpec)
  const hosts = specs.flatMap((spec) => baseUrlOf(spec) ?? []).map((url) => new URL(url).hostname)
  const values = specs.flatMap((spec) => privateParamValues(paramsOf(spec)))
  // A value that is also a model's id is on the page anyway, and redacting it would only garble messages.
  const unlessModelId = (words: string[]): string[] => [...new Set(words)].filter((word) => !Object.hasOwn(pins, word))
  return createRedactor(detail, unlessModelId(hosts), unlessModelId(values))
}
