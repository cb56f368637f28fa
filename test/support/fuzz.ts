import fc from 'fast-check'
import { expect } from 'vitest'

/** Checks a property on the same examples every time. FUZZ_SEED and FUZZ_RUNS look further. */
export function forAll(...parts) {
  const check = parts.pop()
  const settings = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 200) }
  const property = fc.asyncProperty(...(parts as [fc.Arbitrary<unknown>]), async (...values) => {
    await check(...values)
  })
  return fc.assert(property, settings)
}

const ODD = ['\0', '\ud83d', '😀', '\\', '"', "'", '\n', '\r\n', ' ', '\u00a0', 'İ', '東', '__proto__', 'constructor']

/** Text made mostly of a grammar's own words, since random characters would never get past its first rule. */
export function soup(...words) {
  const piece = fc.oneof(
    { arbitrary: fc.constantFrom(...words), weight: 8 },
    fc.constantFrom(...ODD),
    fc.string({ unit: 'binary', maxLength: 3 }),
  )
  return fc.array(piece, { maxLength: 25, size: 'max' }).map((pieces) => pieces.join(''))
}

/** A value that JSON can hold, without -0. */
export const anyJson = fc.json({ maxDepth: 3, stringUnit: 'binary' }).map((text) => JSON.parse(text))

/** Cuts a text into pieces of these lengths, over and over. */
export function cut(text, lengths) {
  const pieces = []
  for (let at = 0; at < text.length; at += pieces.at(-1).length) {
    pieces.push(text.slice(at, at + lengths[pieces.length % lengths.length]))
  }
  return pieces
}

export const lengths = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 })

/** What `work` returns, or undefined if it throws the kind of error that is meant for its caller. */
export async function unlessRefused(kind, work) {
  try {
    return await work()
  } catch (error) {
    if (!(error instanceof kind)) throw error
    expect(error.message).toMatch(/\S/)
  }
}
