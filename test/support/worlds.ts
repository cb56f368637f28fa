// Simulated suites whose truth is known, to check the statistics against.
import { compare } from '../../src/scoring/paired.ts'
import { rateInterval } from '../../src/scoring/statistics.ts'
import { seededRandom } from './snapshots.ts'

/** With chance `alike`, a task always ends the same way for a model. Otherwise each repetition is a fresh toss. */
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

function play({ rate, alike }: World, { tasks, repetitions }: Size, random: () => number): Map<string, number> {
  const playTask = (): number => {
    if (random() < alike) return Number(random() < rate)
    return Array.from({ length: repetitions }, random).filter((toss) => toss < rate).length / repetitions
  }
  return new Map(Array.from({ length: tasks }, (_, task) => [String(task), playTask()]))
}

function share({ trials }: Size, happens: (random: () => number) => boolean): number {
  const random = seededRandom(1)
  return Array.from({ length: trials }, () => happens(random)).filter(Boolean).length / trials
}

export function intervalCoverage(world: World, size: Size): number {
  return share(size, (random) => {
    const [low, high] = rateInterval([...play(world, size, random).values()], size.tasks * size.repetitions)
    return low <= world.rate && world.rate <= high
  })
}

/** Against a rival that passes 70% of episodes. */
export function pairedCoverage(world: World, size: Size): number {
  const rival = { ...world, rate: 0.7 }
  return share(size, (random) => {
    const [low, high] = compare(play(world, size, random), play(rival, size, random)).interval
    return low <= world.rate - rival.rate && world.rate - rival.rate <= high
  })
}

export function falseAlarms(world: World, size: Size): number {
  return share(size, (random) => compare(play(world, size, random), play(world, size, random)).separated)
}
