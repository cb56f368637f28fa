import type { Diagnosis, Grade, OutcomeRecord } from '../../core/episode-result.ts'
import { type Message, textOf } from '../../core/messages.ts'
import type { AssertionVerdict } from './judge.ts'
import { entry, equal } from './python/values.ts'
import type { Action, Component, TaskFunctionCall, Tau2Task } from './task.ts'
import { countedIds, loadsArguments, referenceWorld, runStep, setUp, type TaskState } from './task-state.ts'
import { changedRows, differingRows, explainDifferences } from './world-diff.ts'

/** Whether each component that counts for this task is met. */
export function componentsMet(
  { basis }: Tau2Task,
  checks: Checks,
  judgements: AssertionVerdict[],
): Partial<Record<Component, boolean>> {
  const met: Record<Component, boolean> = {
    DB: checks.db,
    ENV_ASSERTION: checks.assertions.every(Boolean),
    COMMUNICATE: checks.facts.every(Boolean),
    ACTION: checks.actions.every(Boolean),
    NL_ASSERTION: judgements.every((judgement) => judgement.met),
  }
  return Object.fromEntries(basis.map((component) => [component, met[component]]))
}

function unmet<Item>(items: Item[], met: boolean[]): Item[] {
  return items.filter((_, index) => !met[index])
}

function missingCall({ name, arguments: argumentText, compared }: Action): OutcomeRecord {
  const label = compared?.length === 0 ? name : `${name} with ${argumentText}`
  return { kind: 'call', subject: name, verb: 'called', label, fields: {} }
}

function failedAssertions(assertions: TaskFunctionCall[], isLeftUndone: boolean): Diagnosis {
  const texts = assertions.map(
    ({ name, arguments: argumentText, expected }) => `${name} ${argumentText} is ${!expected}`,
  )
  return { kind: isLeftUndone ? 'missing_step' : 'unwanted_action', text: `at the end, ${texts.join(' and ')}` }
}

function failedJudgements(judgements: AssertionVerdict[]): Diagnosis {
  const texts = judgements.map(
    ({ claim, reasoning }) => `"${claim}"${reasoning ? ` (${reasoning.slice(0, 200)})` : ''}`,
  )
  return { kind: 'wrong_answer', text: `the judge found unmet: ${texts.join(', ')}` }
}

/** The grade and its reasons. An episode that neither side stopped fails, whatever it did. */
export function toGrade(
  state: TaskState,
  checks: Checks,
  judgements: AssertionVerdict[],
  { stopped }: { stopped: boolean },
): Grade {
  const { task, world } = state
  const met = componentsMet(task, checks, judgements)
  const start = setUp(state, countedIds(0))
  // Assertions run on a synced world, so the reference is synced too unless the DB check counts.
  const reference = referenceWorld(state, { synced: met.DB === undefined })
  const differences =
    met.DB === false || met.ENV_ASSERTION === false
      ? explainDifferences(start, reference, world)
      : { missing: [], unexpected: [] }
  const grade: Grade = {
    passed: stopped && Object.values(met).every(Boolean),
    expected: changedRows(start, reference),
    actual: changedRows(start, world),
    missing: [
      ...differences.missing,
      ...(met.ACTION === false ? unmet(task.actions, checks.actions).map(missingCall) : []),
    ],
    unexpected: differences.unexpected,
    untold: met.COMMUNICATE === false ? unmet(task.facts, checks.facts) : [],
  }
  if (met.ENV_ASSERTION === false) {
    const failed = unmet(task.assertions, checks.assertions)
    return { ...grade, diagnosis: failedAssertions(failed, differences.missing.length > 0) }
  }
  // If the records are wrong too, they make the better diagnosis.
  if (met.NL_ASSERTION === false && met.DB !== false) {
    return { ...grade, diagnosis: failedJudgements(judgements.filter((judgement) => !judgement.met)) }
  }
  return grade
}

/** The four components of the reward that need no judge. Each list is in the order of the task's own. */
export interface Checks {
  db: boolean
  assertions: boolean[]
  facts: boolean[]
  actions: boolean[]
}

/** Without `compared`, the keys are those of the call that was made, so an argument that it left out goes unnoticed. */
function wasCalled(state: TaskState, { name, arguments: argumentText, compared }: Action): boolean {
  const wanted = loadsArguments(argumentText) ?? {}
  return state.calls.some(
    (call) =>
      call.name === name &&
      (compared ?? Object.keys(call.args)).every((key) => equal(entry(call.args, key), entry(wanted, key))),
  )
}

export function runChecks(state: TaskState, messages: Message[]): Checks {
  const { task, world } = state
  const said = messages
    .filter(({ role }) => role === 'assistant')
    .map((message) => textOf(message).toLowerCase().replaceAll(',', ''))
  return {
    // A quirk of the original: it does not sync the carrier and the phone after reference actions.
    db: differingRows(referenceWorld(state, { synced: false }), world).length === 0,
    assertions: task.assertions.map((assertion) => runStep(world, assertion) === assertion.expected),
    facts: task.facts.map((fact) => said.some((text) => text.includes(fact.toLowerCase()))),
    actions: task.actions.map((action) => wasCalled(state, action)),
  }
}
