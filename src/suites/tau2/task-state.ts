import type { Side, ToolResult } from '../suite.ts'
import { isDict, loads } from './python/json.ts'
import { entry } from './python/values.ts'
import type { TaskFunctionCall, Tau2Task } from './task.ts'
import { type Arguments, toolFailure } from './toolkit.ts'
import type { OpenWorld, World } from './world.ts'

interface TaskSetup {
  open: OpenWorld
  task: Tau2Task
  /** There is no user, and the agent has the phone's tools too. */
  solo: boolean
}

/** A task's world, and the calls made in it so far. */
export interface TaskState extends TaskSetup {
  world: World
  calls: { name: string; args: Arguments }[]
  call(by: Side, name: string, argumentText: string): ToolResult
}

export function loadsArguments(argumentText: string): Arguments | undefined {
  try {
    const args = loads(argumentText)
    return isDict(args) ? args : undefined
  } catch {
    return undefined
  }
}

/** Runs a set-up step or an assertion. One that fails is an error in the task, so it throws. */
export function runStep(world: World, { by, name, arguments: argumentText }: TaskFunctionCall): unknown {
  const args = loadsArguments(argumentText) ?? {}
  const taskFunction = entry(world.taskFunctions ?? {}, name)
  if (taskFunction) return taskFunction(args)
  const { content, failed } = world.toolkits[by].call(name, args)
  if (failed) throw new Error(`The task's own step ${name} failed. ${content}`)
  return content
}

/** Eight hexadecimal digits that look random, and come out the same when an episode is replayed after a crash. */
export function countedIds(from: number): () => string {
  let count = from
  return () => (Math.imul(++count, 0x9e3779b1) >>> 0).toString(16).padStart(8, '0')
}

export function setUp({ open, task }: TaskSetup, newId: () => string): World {
  const world = open(newId)
  for (const step of task.setUp) {
    runStep(world, step)
    world.sync?.()
  }
  return world
}

export function startTask(setup: TaskSetup, newId = countedIds(0)): TaskState {
  const world = setUp(setup, newId)
  const calls: TaskState['calls'] = []
  return {
    ...setup,
    world,
    calls,
    call(by, name, argumentText) {
      const args = loadsArguments(argumentText)
      if (!args) return toolFailure('The arguments are not a JSON object.')
      calls.push({ name, args })
      const owner = setup.solo ? (world.toolkits.user.has(name) ? 'user' : 'agent') : by
      const result = world.toolkits[owner].call(name, args)
      world.sync?.()
      return result
    },
  }
}

/** The world after the task's reference actions, of which any may fail. */
export function referenceWorld(setup: TaskSetup, { synced }: { synced: boolean }): World {
  // The original's random ids never match between two worlds, so these start from another number.
  const world = setUp(setup, countedIds(2 ** 20))
  for (const { by, name, arguments: argumentText } of setup.task.actions) {
    world.toolkits[by].call(name, loadsArguments(argumentText) ?? {})
    if (synced) world.sync?.()
  }
  return world
}
