import { expect, test } from 'vitest'
import { createBatcher } from '../../src/core/batch.ts'

// Node 20 lacks this, and workerd has it.
Promise.withResolvers ??= () => {
  const resolvers = {}
  resolvers.promise = new Promise((resolve) => Object.assign(resolvers, { resolve }))
  return resolvers
}

test('the first item goes at once, those that come meanwhile go together, and a failure reaches only its own batch', async () => {
  const sent = []
  const send = async (items) => {
    sent.push(items)
    if (items.includes(3)) throw new Error('Lost.')
  }
  const write = createBatcher(3)
  expect(await Promise.all([1, 2, 3, 4, 5].map((item) => write(item, send)))).toEqual([true, false, false, false, true])
  expect(sent).toEqual([[1], [2, 3, 4], [5]])
})
