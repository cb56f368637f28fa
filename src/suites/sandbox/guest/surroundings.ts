// Runs inside the sandbox, before anything else: a clock that stands still, and randomness that repeats.
import { hashSeed, seededRandom } from '../../../core/random.ts'
import { plain } from '../../runtime/json.ts'

let now = Date.parse('2026-01-01T00:00:00Z')
let causes: unknown[] = []
let random: (() => number) | undefined

export function setClock(time: string): void {
  now = Date.parse(time)
}

export function reseed(...newCauses: unknown[]): void {
  causes = newCauses
  random = undefined
}

Math.random = () => {
  // Hashed on first use, because most calls never draw.
  random ??= seededRandom(hashSeed(JSON.stringify(causes)))
  return random()
}

const StillDate = new Proxy(Date, {
  apply: (Real) => new Real(now).toString(),
  construct: (Real, args, target) => Reflect.construct(Real, args.length > 0 ? args : [now], target),
})
Date.now = () => now
Date.prototype.constructor = StillDate

const ignore = (): void => {}

Object.assign(globalThis, {
  Date: StillDate,
  performance: { now: () => 0, timeOrigin: 0 },
  console: { log: ignore, info: ignore, warn: ignore, error: ignore, debug: ignore },
  structuredClone: plain,
})
