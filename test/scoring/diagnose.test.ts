import { expect, test } from 'vitest'
import { diagnose } from '../../src/scoring/diagnose.ts'

const hotel = (subject, label, notti = 2) => ({
  kind: 'hotel',
  subject,
  label,
  verb: 'booked',
  fields: { subject, notti },
})
const RIGHT = hotel('H1', 'Varanda do Tejo, 3 stars, 84')
const WRONG = hotel('H2', 'Miradouro Azul, 4 stars, 129')
const FLIGHT = { kind: 'flight', subject: 'V1', label: 'V1 to Rome', verb: 'booked', fields: { subject: 'V1' } }

const calling = (id, name) => ({
  role: 'assistant',
  content: null,
  tool_calls: [{ id, type: 'function', function: { name, arguments: '{}' } }],
})
const REFUSED = [{ id: 'a', name: 'book', problem: 'unknown id' }]

function diagnosis(grade, trace = {}) {
  const { kind, text } = diagnose(
    { passed: false, expected: null, actual: null, missing: [], unexpected: [], untold: [], ...grade },
    { messages: [calling('a', 'book')], asides: [], ending: 'reply', turns: 14, failedCalls: [], ...trace },
  )
  return `${kind}: ${text}`
}

test("spells out a model's control characters, which could reverse or recolour the words after them", () => {
  const made = hotel('H3', 'Casa\u202e\u001b[31m\nAzul 🏨')
  expect(diagnosis({ missing: [RIGHT], unexpected: [made] })).toContain(
    String.raw`Casa\u202e\u001b[31m Azul 🏨; expected`,
  )
})

test.each([
  [{ missing: [RIGHT], unexpected: [WRONG] }, {}, `wrong_choice: booked ${WRONG.label}; expected ${RIGHT.label}`],
  [{ missing: [FLIGHT] }, {}, 'missing_step: never booked V1 to Rome'],
  [{ missing: [FLIGHT] }, { messages: [] }, 'missing_step: called no tool; never booked V1 to Rome'],
  [{ unexpected: [FLIGHT] }, {}, 'unwanted_action: booked V1 to Rome, which was not asked for'],
  [
    { missing: [RIGHT], unexpected: [hotel('H1', 'Varanda', 3)] },
    {},
    'wrong_detail: booked Varanda with notti 3 instead of 2',
  ],
  [{ untold: ['74'] }, {}, 'fact_not_told: never said "74"'],
  [
    { untold: ['74'] },
    { ending: 'turn_limit' },
    'turn_limit: was still going at the limit of 14 turns; never said "74"',
  ],
  [{}, { ending: 'cut_off', maxOutputTokens: 200 }, 'cut_off_reply: its reply was cut off at 200 tokens'],
  [{}, { ending: 'cost_limit' }, 'cost_limit: reached the cost limit of an episode'],
  [
    { missing: [FLIGHT] },
    { failedCalls: REFUSED },
    'bad_tool_calls: a tool call was refused (book: unknown id); never booked V1 to Rome',
  ],
  [{ diagnosis: { kind: 'wrong_answer', text: 'said 5; expected 6' } }, {}, 'wrong_answer: said 5; expected 6'],
])('diagnoses case %#', (grade, trace, expected) => {
  expect(diagnosis(grade, trace)).toBe(expected)
})

test('a hotel never stands in for a flight', () => {
  expect(diagnosis({ missing: [FLIGHT], unexpected: [WRONG] })).toMatch(/^unwanted_action: .*; never booked V1/)
})

test('a refused call is not blamed once the model recovered, nor for a wrong action', () => {
  const recovered = { failedCalls: REFUSED, messages: [calling('a', 'book'), calling('b', 'book')] }
  expect(diagnosis({ missing: [FLIGHT] }, recovered)).toMatch(/^missing_step/)
  expect(diagnosis({ missing: [RIGHT], unexpected: [WRONG] }, { failedCalls: REFUSED })).toMatch(/^wrong_choice/)
})

test('names a nested field', () => {
  const order = (zip) => ({
    kind: 'order',
    subject: '1',
    label: 'order 1',
    verb: 'changed',
    fields: { address: { zip } },
  })
  expect(diagnosis({ missing: [order('10')], unexpected: [order('20')] })).toContain('address.zip "20" instead of "10"')
})

test('stays short, however much went wrong', () => {
  const flood = Array.from({ length: 500 }, () => ({ ...FLIGHT, label: 'x'.repeat(5000) }))
  expect(diagnosis({ unexpected: flood })).toMatch(/^.{1,700}and 497 more$/)
})
