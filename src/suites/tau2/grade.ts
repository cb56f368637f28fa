import type { Diagnosis, Grade, OutcomeRecord } from '../../core/episode-result.ts'
import type { Checks } from './checks.ts'
import { changedRows, explain } from './difference.ts'
import type { AssertionVerdict } from './judge.ts'
import { countedIds, referenceWorld, setUp, type TaskState } from './play.ts'
import type { Action, Component, Step, Tau2Task } from './task.ts'

/** Whether each component that counts for this task is met. */
export function components(
  { basis }: Tau2Task,
  checks: Checks,
  rulings: AssertionVerdict[],
): Partial<Record<Component, boolean>> {
  const met: Record<Component, boolean> = {
    DB: checks.db,
    ENV_ASSERTION: checks.assertions.every(Boolean),
    COMMUNICATE: checks.facts.every(Boolean),
    ACTION: checks.actions.every(Boolean),
    NL_ASSERTION: rulings.every((ruling) => ruling.met),
  }
  return Object.fromEntries(basis.map((component) => [component, met[component]]))
}

function unmet<Item>(items: Item[], met: boolean[]): Item[] {
  return items.filter((_, index) => !met[index])
}

function uncalled({ name, arguments: written, compared }: Action): OutcomeRecord {
  return {
    kind: 'call',
    subject: name,
    verb: 'called',
    label: compared?.length === 0 ? name : `${name} with ${written}`,
    fields: {},
  }
}

function failedAssertions(assertions: Step[], isLeftUndone: boolean): Diagnosis {
  const texts = assertions.map(({ name, arguments: written, expected }) => `${name} ${written} is ${!expected}`)
  return { kind: isLeftUndone ? 'missing_step' : 'unwanted_action', text: `at the end, ${texts.join(' and ')}` }
}

function overruled(rulings: AssertionVerdict[]): Diagnosis {
  const texts = rulings.map(({ claim, reasoning }) => `"${claim}"${reasoning ? ` (${reasoning.slice(0, 200)})` : ''}`)
  return { kind: 'wrong_answer', text: `the judge found unmet: ${texts.join(', ')}` }
}

/** The verdict, with the reasons for it. An episode that neither side brought to an end fails, whatever it did. */
export function toGrade(
  play: TaskState,
  checks: Checks,
  rulings: AssertionVerdict[],
  { stopped }: { stopped: boolean },
): Grade {
  const { task, world } = play
  const met = components(task, checks, rulings)
  const start = setUp(play, countedIds(0))
  // Assertions are tested on a world in step with itself, so that is what to hold theirs against.
  const reference = referenceWorld(play, { synced: met.DB === undefined })
  const state =
    met.DB === false || met.ENV_ASSERTION === false ? explain(start, reference, world) : { missing: [], unexpected: [] }
  const grade: Grade = {
    passed: stopped && Object.values(met).every(Boolean),
    expected: changedRows(start, reference),
    actual: changedRows(start, world),
    missing: [...state.missing, ...(met.ACTION === false ? unmet(task.actions, checks.actions).map(uncalled) : [])],
    unexpected: state.unexpected,
    untold: met.COMMUNICATE === false ? unmet(task.facts, checks.facts) : [],
  }
  if (met.ENV_ASSERTION === false) {
    return {
      ...grade,
      diagnosis: failedAssertions(unmet(task.assertions, checks.assertions), state.missing.length > 0),
    }
  }
  // Where the records are wrong too, they say more than the judge does.
  if (met.NL_ASSERTION === false && met.DB !== false) {
    return { ...grade, diagnosis: overruled(rulings.filter((ruling) => !ruling.met)) }
  }
  return grade
}
