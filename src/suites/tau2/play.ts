import type { Side, ToolResult } from '../suite.ts'
import { isDict, loads } from './python/json.ts'
import type { Step, Tau2Task } from './task.ts'
import { type Arguments, refusal } from './toolkit.ts'
import type { OpenWorld, World } from './world.ts'

export interface TaskSetup {
  open: OpenWorld
  task: Tau2Task
  /** There is no user, and the agent has the phone's tools too. */
  solo: boolean
}

/** A task's world, and the calls made in it so far. */
export interface TaskState extends TaskSetup {
  world: World
  calls: { name: string; args: Arguments }[]
  call(by: Side, name: string, written: string): ToolResult
}

export function readArguments(written: string): Arguments | undefined {
  try {
    const args = loads(written)
    return isDict(args) ? args : undefined
  } catch {
    return undefined
  }
}

/** Runs a set-up step or an assertion. One that fails is a fault of the task, and so it throws. */
export function runStep(world: World, { by, name, arguments: written }: Step): unknown {
  const args = readArguments(written) ?? {}
  const hidden = world.hidden && Object.hasOwn(world.hidden, name) ? world.hidden[name] : undefined
  if (hidden) return hidden(args)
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

export function startPlay(setting: TaskSetup, newId = countedIds(0)): TaskState {
  const world = setUp(setting, newId)
  const calls: TaskState['calls'] = []
  return {
    ...setting,
    world,
    calls,
    call(by, name, written) {
      const args = readArguments(written)
      if (!args) return refusal('The arguments are not a JSON object.')
      calls.push({ name, args })
      const owner = setting.solo ? (world.toolkits.user.has(name) ? 'user' : 'agent') : by
      const result = world.toolkits[owner].call(name, args)
      world.sync?.()
      return result
    },
  }
}

/** The world after the task's reference actions, of which any may fail. */
export function referenceWorld(setting: TaskSetup, { synced }: { synced: boolean }): World {
  // Ids that the original draws at random never agree between two worlds, so these count from elsewhere.
  const world = setUp(setting, countedIds(2 ** 20))
  for (const { by, name, arguments: written } of setting.task.actions) {
    world.toolkits[by].call(name, readArguments(written) ?? {})
    if (synced) world.sync?.()
  }
  return world
}
