import { expect, test } from 'vitest'
import { Outages } from '../../src/evaluations/outages.ts'

const MINUTE = 60_000

function afterErrors(episodes, minutes, outages = new Outages()) {
  return Array.from({ length: episodes }, (_, n) => outages.note(0, true, (n / (episodes - 1)) * minutes * MINUTE)).at(
    -1,
  )
}

test('a model is given up only after both many episodes and a long time', () => {
  expect([afterErrors(1000, 9), afterErrors(24, 60), afterErrors(25, 10)]).toEqual([false, false, true])
})

test('one episode that gets through starts the count again, for that model alone', () => {
  const outages = new Outages()
  afterErrors(24, 60, outages)
  outages.note(1, false, 61 * MINUTE)
  expect(outages.note(0, true, 62 * MINUTE)).toBe(true)
  outages.note(0, false, 63 * MINUTE)
  expect(outages.note(0, true, 64 * MINUTE)).toBe(false)
})
