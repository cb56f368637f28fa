import type { Diagnosis, Ending, Grade, OutcomeRecord } from '../../core/episode-result.ts'
import type { Message } from '../../core/messages.ts'
import { diagnosisOf } from '../../scoring/diagnosis-text.ts'
import { repliesIn } from '../environment.ts'
import type { AssertionVerdict } from './judge.ts'
import { entry, equal } from './python/values.ts'
import type { Action, Component, TaskFunctionCall, Tau2Task } from './task.ts'
import { countedIds, loadsArguments, referenceWorld, runStep, setUp, type TaskState } from './task-state.ts'
import { changedRows, differingRows, explainDifferences } from './world-diff.ts'

/** The five components of the reward. Each list but the judge's is in the order of the task's own. */
export interface Checks {
  db: boolean
  assertions: boolean[]
  facts: boolean[]
  actions: boolean[]
  judgements: AssertionVerdict[]
}

/** Whether each component that counts for this task is met. */
export function componentsMet({ basis }: Tau2Task, checks: Checks): Partial<Record<Component, boolean>> {
  const met: Record<Component, boolean> = {
    DB: checks.db,
    ENV_ASSERTION: checks.assertions.every(Boolean),
    COMMUNICATE: checks.facts.every(Boolean),
    ACTION: checks.actions.every(Boolean),
    NL_ASSERTION: checks.judgements.every((judgement) => judgement.met),
  }
  return Object.fromEntries(basis.map((component) => [component, met[component]]))
}

function unmet<Item>(items: Item[], met: boolean[]): Item[] {
  return items.filter((_, index) => !met[index])
}

function missingCall({ name, arguments: argumentText, compared }: Action): OutcomeRecord {
  const call = { kind: 'call', subject: name, verb: 'called', fields: {} }
  if (compared?.length === 0) return { ...call, label: name }
  return { ...call, label: `${name} with ${argumentText}`, neutralLabel: `${name}(${argumentText})` }
}

function failedAssertions(assertions: TaskFunctionCall[], isLeftUndone: boolean): Diagnosis {
  const found = assertions.map((call) => ({ call: `${call.name} ${call.arguments}`, value: !call.expected }))
  return diagnosisOf(isLeftUndone ? 'missing_step' : 'unwanted_action', {
    type: 'failed_assertions',
    assertions: found,
  })
}

function failedJudgements(judgements: AssertionVerdict[]): Diagnosis {
  const failed = judgements.filter(({ met }) => !met)
  const claims = failed.map(({ claim, reasoning }) => `"${claim}"${reasoning ? ` (${reasoning.slice(0, 200)})` : ''}`)
  return diagnosisOf('wrong_answer', { type: 'unmet_claims', claims })
}

/** The grade and its reasons. An episode that neither side stopped fails, whatever it did. */
export function toGrade(state: TaskState, checks: Checks, ending: Ending): Grade {
  const { task, world } = state
  const met = componentsMet(task, checks)
  const start = setUp(state, countedIds(0))
  // Assertions run on a synced world, so the reference is synced too unless the DB check counts.
  const reference = referenceWorld(state, { synced: met.DB === undefined })
  const differences =
    met.DB === false || met.ENV_ASSERTION === false
      ? explainDifferences(start, reference, world)
      : { missing: [], unexpected: [] }
  const missingCalls = met.ACTION === false ? unmet(task.actions, checks.actions).map(missingCall) : []
  const grade: Grade = {
    passed: ending === 'stop' && Object.values(met).every(Boolean),
    expected: changedRows(start, reference),
    actual: changedRows(start, world),
    missing: [...differences.missing, ...missingCalls],
    unexpected: differences.unexpected,
    untold: met.COMMUNICATE === false ? unmet(task.facts, checks.facts) : [],
  }
  if (met.ENV_ASSERTION === false) {
    const failed = unmet(task.assertions, checks.assertions)
    return { ...grade, diagnosis: failedAssertions(failed, differences.missing.length > 0) }
  }
  // If the records are wrong too, they make the better diagnosis.
  if (met.NL_ASSERTION === false && met.DB !== false) {
    return { ...grade, diagnosis: failedJudgements(checks.judgements) }
  }
  return grade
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

export function runChecks(state: TaskState, messages: Message[], judgements: AssertionVerdict[]): Checks {
  const { task, world } = state
  const said = repliesIn(messages).map((reply) => reply.toLowerCase().replaceAll(',', ''))
  return {
    // A quirk of the original: it does not sync the carrier and the phone after reference actions.
    db: differingRows(referenceWorld(state, { synced: false }), world).length === 0,
    assertions: task.assertions.map((assertion) => runStep(world, assertion) === assertion.expected),
    facts: task.facts.map((fact) => said.some((text) => text.includes(fact.toLowerCase()))),
    actions: task.actions.map((action) => wasCalled(state, action)),
    judgements,
  }
}
