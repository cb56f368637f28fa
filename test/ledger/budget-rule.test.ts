import { describe, expect, test } from 'vitest'
import { checkBudget, emptyAccount, REVOKED, withCall, withFeeSeen, withOverrun } from '../../src/ledger/budget.ts'

const USD = 1e9
const account = (fields = {}) => ({ ...emptyAccount('key:app'), budget: 10 * USD, ...fields })
const call = (usd, fields = {}) => ({
  model: 'm',
  createdAt: Date.UTC(2026, 11, 31, 23, 59),
  cost: usd === null ? null : usd * USD,
  usage: null,
  price: null,
  ...fields,
})
const verdict = (...args) => checkBudget(...args).verdict

describe('a call without extras', () => {
  test.each([
    ['fits up to the last nano-dollar', { spent: 6 * USD }, [], 4, 'fits'],
    ['is refused one nano-dollar later', { spent: 6 * USD + 1 }, [], 4, 'spent'],
    ['fits beside calls in flight', {}, [3, 3], 4, 'fits'],
    ['waits if only calls in flight are in its way', {}, [3, 4], 4, 'wait'],
    ['needs a price under a budget', {}, [], null, 'unpriced'],
    ['needs none without one', { budget: null }, [], null, 'fits'],
    ['fits an empty budget if it is free', { budget: 0 }, [], 0, 'fits'],
    ['never fits a revoked key', { budget: REVOKED }, [], 0, 'spent'],
  ])('%s', (_, fields, inFlight, usd, expected) => {
    const open = inFlight.map((each) => call(each))
    expect(verdict(account(fields), open, call(usd))).toBe(expected)
  })

  test('is told what is left and what it could cost', () => {
    const { message } = checkBudget(account({ spent: 9 * USD }), [], call(2))
    expect(message).toMatch(/budget of \$10.00 has \$1.00 left.*could cost \$2.00/)
  })
})

describe('a bill above the reservation', () => {
  const overbilled = (name) => withOverrun(account({ name }), call(1), call(3))

  test("is added to a key's later reservations", () => {
    expect([8, 8.01].map((usd) => verdict(overbilled('key:app'), [], call(usd)))).toEqual(['fits', 'spent'])
  })

  test('stops an evaluation', () => {
    expect(verdict(overbilled('evaluation:1'), [], call(0.01))).toBe('spent')
  })
})

describe('a call with extras', () => {
  const search = call(1, { extras: { kind: 'paid', field: 'plugins', signature: 'web', promptTokens: 10 } })
  const afterAnswer = (costSource) => withFeeSeen(account(), search, call(0.5, { status: 'ok', costSource }))

  test('is refused if they let the provider choose the model', () => {
    expect(verdict(account(), [], call(0, { extras: { kind: 'unbounded', field: 'models' } }))).toBe('unbounded')
  })

  test('waits for the first call to show their fee', () => {
    expect([verdict(account(), [], search), verdict(account(), [search], search)]).toEqual(['fits', 'wait'])
  })

  test('keeps half of the budget free while their fee is unknown', () => {
    expect([4, 4.01].map((usd) => verdict(account(), [search], call(usd)))).toEqual(['fits', 'wait'])
  })

  test('reserves four times a known fee beside other calls', () => {
    expect(verdict(afterAnswer('provider'), [search, search], search)).toBe('fits')
    expect(verdict(afterAnswer('provider'), [search, search, search], search)).toBe('wait')
  })

  test('is refused once the provider has stated no cost', () => {
    expect(verdict(afterAnswer('price'), [], search)).toBe('unbounded')
  })
})

test('a call of unknown cost is counted apart, and a call can be taken out again', () => {
  const both = withCall(withCall(account(), call(2), 1), call(null), 1)
  expect(both).toMatchObject({ spent: 2 * USD, calls: 2, unknownCalls: 1 })
  expect(withCall(withCall(both, call(2), -1), call(null), -1)).toEqual(account({ days: { '2026-12-31': 0 } }))
})

test.each([
  ['day', '2026-12-31T23:59:59.999Z', 'spent'],
  ['day', '2027-01-01T00:00:00.000Z', 'fits'],
  ['day', '2026-12-02T00:00:00.000Z', 'fits'],
  ['month', '2026-12-02T00:00:00.000Z', 'spent'],
  ['month', '2027-01-01T00:00:00.000Z', 'fits'],
  [null, '2027-01-01T00:00:00.000Z', 'spent'],
])('a budget for each %s, spent on 31 December, at %s: %s', (period, time, expected) => {
  expect(verdict(withCall(account({ period }), call(9), 1), [], call(2, { createdAt: Date.parse(time) }))).toBe(
    expected,
  )
})

test("a month's budget counts all of its days, and an account keeps no more than it needs", () => {
  const days = Array.from({ length: 90 }, (_, day) => call(0.32, { createdAt: Date.UTC(2026, 11, 31 - 89 + day) }))
  const spent = days.reduce((sums, each) => withCall(sums, each, 1), account({ period: 'month' }))
  expect([verdict(spent, [], call(0.07)), verdict(spent, [], call(0.09))]).toEqual(['fits', 'spent'])
  expect(Object.keys(spent.days)).toHaveLength(32)
})
