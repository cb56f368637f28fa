import { expect, test, vi } from 'vitest'
import { reserve } from '../../src/ledger/reservations.ts'

test('a call that an overloaded ledger cannot close keeps its reply, and is left to be booked as lost', async () => {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
  const overloaded = () => Promise.reject(Object.assign(new Error('Too many requests.'), { overloaded: true }))
  const hold = { close: overloaded, [Symbol.dispose]: vi.fn() }
  const ledger = { reserve: async () => ({ verdict: 'held', hold, fee: 0 }), rewrite: vi.fn(overloaded) }

  const reservation = await reserve(ledger, { id: 'call_1' }, new AbortController().signal)
  await reservation.close({ id: 'call_1' })
  expect(hold[Symbol.dispose]).toHaveBeenCalledOnce()
  expect(ledger.rewrite).toHaveBeenCalledOnce()
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('call_not_closed'))
})
