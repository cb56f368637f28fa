// Simulated suites whose true pass rate is known, to check the statistics against.
import { comparePaired } from '../../src/scoring/paired.ts'
import { rateInterval } from '../../src/scoring/statistics.ts'
import { seededRandom } from './snapshots.ts'

/** With chance `alike`, a task always ends the same way for a model. Otherwise repetitions are independent. */
export interface World {
  name: string
  rate: number
  alike: number
}

export interface Size {
  tasks: number
  repetitions: number
  trials: number
}

export const WORLDS: World[] = [0.03, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.85, 0.92, 0.97].flatMap((rate) =>
  [0, 0.3, 0.6, 1].map((alike) => ({ name: `rate ${rate}, alike ${alike}`, rate, alike })),
)

function simulateRun({ rate, alike }: World, { tasks, repetitions }: Size, random: () => number): Map<string, number> {
  const simulateTask = (): number => {
    if (random() < alike) return Number(random() < rate)
    return Array.from({ length: repetitions }, random).filter((toss) => toss < rate).length / repetitions
  }
  return new Map(Array.from({ length: tasks }, (_, task) => [String(task), simulateTask()]))
}

function frequency({ trials }: Size, happens: (random: () => number) => boolean): number {
  const random = seededRandom(1)
  return Array.from({ length: trials }, () => happens(random)).filter(Boolean).length / trials
}

export function intervalCoverage(world: World, size: Size): number {
  return frequency(size, (random) => {
    const [low, high] = rateInterval([...simulateRun(world, size, random).values()], size.tasks * size.repetitions)
    return low <= world.rate && world.rate <= high
  })
}

/** Against another model that passes 70% of episodes. */
export function pairedCoverage(world: World, size: Size): number {
  const other = { ...world, rate: 0.7 }
  return frequency(size, (random) => {
    const [low, high] = comparePaired(simulateRun(world, size, random), simulateRun(other, size, random)).interval
    return low <= world.rate - other.rate && world.rate - other.rate <= high
  })
}

export function falseAlarms(world: World, size: Size): number {
  return frequency(
    size,
    (random) => comparePaired(simulateRun(world, size, random), simulateRun(world, size, random)).separated,
  )
}
