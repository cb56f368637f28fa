// The four components of the reward that need no judge.
import { type Message, textOf } from '../../core/messages.ts'
import { differingRows } from './difference.ts'
import { readArguments, referenceWorld, runStep, type TaskState } from './play.ts'
import { entry, equal } from './python/values.ts'
import type { Action } from './task.ts'

/** Each list runs parallel to the task's own. */
export interface Checks {
  db: boolean
  assertions: boolean[]
  facts: boolean[]
  actions: boolean[]
}

/** Without `compared`, the keys are those of the call that was made, so an argument that it left out goes unnoticed. */
function wasCalled(play: TaskState, { name, arguments: written, compared }: Action): boolean {
  const wanted = readArguments(written) ?? {}
  return play.calls.some(
    (call) =>
      call.name === name &&
      (compared ?? Object.keys(call.args)).every((key) => equal(entry(call.args, key), entry(wanted, key))),
  )
}

export function runChecks(play: TaskState, messages: Message[]): Checks {
  const { task, world } = play
  const said = messages
    .filter(({ role }) => role === 'assistant')
    .map((message) => textOf(message).toLowerCase().replaceAll(',', ''))
  return {
    // A quirk of the original: its reference actions never reach across from the carrier to the phone, or back.
    db: differingRows(referenceWorld(play, { synced: false }), world).length === 0,
    assertions: task.assertions.map((assertion) => runStep(world, assertion) === assertion.expected),
    facts: task.facts.map((fact) => said.some((text) => text.includes(fact.toLowerCase()))),
    actions: task.actions.map((action) => wasCalled(play, action)),
  }
}
