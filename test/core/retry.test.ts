import { expect, test, vi } from 'vitest'
import { retry } from '../../src/core/retry.ts'

const waitsMs = [0, 0]

test('a failure is tried again, once for each wait', async () => {
  const recovering = vi.fn().mockRejectedValueOnce(new Error('reset')).mockResolvedValue('ok')
  expect(await retry(recovering, { waitsMs })).toBe('ok')

  const failing = vi.fn().mockRejectedValue(new Error('reset'))
  await expect(retry(failing, { waitsMs })).rejects.toThrow('reset')
  expect([recovering.mock.calls.length, failing.mock.calls.length]).toEqual([2, 3])
})

test.each([
  ['an overloaded object', Object.assign(new Error('busy'), { overloaded: true }), () => true],
  ['an error that the caller rules out', new Error('refused'), () => false],
])('%s is left alone', async (_, error, shouldRetry) => {
  const attempt = vi.fn().mockRejectedValue(error)
  await expect(retry(attempt, { waitsMs, shouldRetry })).rejects.toBe(error)
  expect(attempt).toHaveBeenCalledOnce()
})

test('an abort ends the wait', async () => {
  const attempt = vi.fn().mockRejectedValue(new Error('reset'))
  const stop = new AbortController()
  const retried = retry(attempt, { waitsMs: [3_600_000], signal: stop.signal })
  setTimeout(() => stop.abort(new Error('stopped')))
  await expect(retried).rejects.toThrow('stopped')
  expect(attempt).toHaveBeenCalledOnce()
})
