import { mean } from '../../scoring/statistics.ts'
import type { Task } from '../../suites/suite.ts'

/** At most `size` tasks, evenly spread from the shortest prompt to the longest. */
export function sampleTasks(tasks: Task[], size: number): Task[] {
  if (tasks.length <= size) return tasks
  const sorted = tasks.toSorted((first, second) => first.prompt.length - second.prompt.length)
  const step = sorted.length / size
  return Array.from({ length: size }, (_, index) => sorted[Math.floor((index + 0.5) * step)] ?? []).flat()
}

export function meanPromptLength(tasks: Task[]): number {
  return mean(tasks.map(({ prompt }) => prompt.length))
}
