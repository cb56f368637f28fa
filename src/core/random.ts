import { hashText } from './hash.ts'

/** A generator of numbers in [0, 1) that gives the same sequence for the same 32-bit seed, on every platform. */
export function seededRandom(seed: number): () => number {
  let counter = seed >>> 0
  return () => {
    counter = (counter + 0x9e3779b9) >>> 0
    return scramble(counter) / 2 ** 32
  }
}

/** Folds its parts into one 32-bit seed. Their order and their boundaries both count. */
export function hashSeed(...parts: (string | number)[]): number {
  return scramble(hashText(JSON.stringify(parts)))
}

/** A copy of the items in a random order. */
export function shuffled<Item>(items: readonly Item[], random: () => number): Item[] {
  const keyed = items.map((item) => ({ item, key: random() }))
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item)
}

/** MurmurHash3's finaliser: neighbouring inputs give unrelated outputs. */
function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b)
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35)
  return (twice ^ (twice >>> 16)) >>> 0
}
