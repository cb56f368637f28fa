// Runs inside the sandbox, before anything else: a fixed clock and a seeded `Math.random`.
import { hashSeed, seededRandom } from '../../../core/random.ts'
import { cloneJson } from '../../json.ts'

let now = Date.parse('2026-01-01T00:00:00Z')
let seedInputs: unknown[] = []
let random: (() => number) | undefined

export function setClock(time: string): void {
  now = Date.parse(time)
}

export function reseed(...inputs: unknown[]): void {
  seedInputs = inputs
  random = undefined
}

Math.random = () => {
  // Hashed on first use, because most calls never ask for a random number.
  random ??= seededRandom(hashSeed(JSON.stringify(seedInputs)))
  return random()
}

const FixedDate = new Proxy(Date, {
  apply: (Real) => new Real(now).toString(),
  construct: (Real, args, target) => Reflect.construct(Real, args.length > 0 ? args : [now], target),
})
Date.now = () => now
Date.prototype.constructor = FixedDate

const ignore = (): void => {}

Object.assign(globalThis, {
  Date: FixedDate,
  performance: { now: () => 0, timeOrigin: 0 },
  console: { log: ignore, info: ignore, warn: ignore, error: ignore, debug: ignore },
  structuredClone: cloneJson,
})
