import { expect, test } from 'vitest'
import { comparableAnswer } from '../../src/episodes/comparable-answer.ts'
import { callTool, callTools, say } from '../support/stand-in.ts'

const tools = [{ type: 'function', function: { name: 'book' } }]
const json = { response_format: { type: 'json_object' } }

function compare(question, said, fields = {}, reply = {}) {
  const message = typeof said === 'string' ? say(said) : said
  const request = { messages: [{ role: 'user', content: question }], ...fields }
  return comparableAnswer(request, { model: 'm', message, finishReason: 'stop', ...reply })
}

const SUM = 'How many are 2 and 2?'
const CAPITAL = 'What is the capital of France?'
const long = 'word '.repeat(100)

test.each([
  [SUM, 'Two and two.\nAnswer: 4', '<think>Answer: 5</think>It is $\\boxed{4.0}$.'],
  [SUM, 'Adding them up.\n\nSo there are 4 in all.', '4'],
  ['What is half of one?', 'Answer: 1/2', '**Risposta:** 0.5'],
  ['How much does she make?', 'Answer: $18', 'Nine times two.\n\nSo she makes 18 dollars.'],
  ['Quanti euro costa?', 'Risposta: 74 €', '74'],
  ['What does f return?', '```python\nf(1)\n```\nAnswer: [1, 2]', 'Answer: [1,2]'],
  [CAPITAL, 'Paris', '**paris**.'],
  ['Which?\nA. Rome\nB. Paris', 'Answer: B', 'Paris'],
  ['Extract it.', '{"a": 1, "b": [2.0]}', '```json\n{"b":[2],"a":1}\n```'],
  ['Extract it.', '{"reasoning": "One way.", "answer": "4"}', '{"reasoning": "Another.", "answer": "4"}'],
  ['Book it.', callTool('book', '{"n": 1, "id": "x"}'), { ...callTool('book', '{"id":"x","n":1}'), content: 'Sure.' }],
  [
    'Book both.',
    callTools(['book', { id: 1 }], ['book', { id: 2 }]),
    callTools(['book', { id: 2 }], ['book', { id: 1 }]),
  ],
  ['Write a poem.', long, long],
])('to %j, %j agrees with %j', (question, first, second) => {
  expect(compare(question, first).answer).toEqual(expect.any(String))
  expect(compare(question, first).answer).toBe(compare(question, second).answer)
})

test.each([
  [SUM, 'Answer: 4', 'Answer: 4, no wait. Answer: 5'],
  ['How long does it take?', 'Answer: 120 minutes', 'Answer: 120 hours'],
  ['What does f return?', "Answer: 'Hello'", "Answer: 'hello'"],
  ['Which command?', 'ls -r', 'ls -R'],
  ['Is A200 cancelled?', 'Your order **A200** is cancelled now.', 'Your order **A200** cannot be cancelled.'],
  ['Can I return it?', 'Yes, you can within 30 days.', 'Yes, you can within 14 days.'],
  [
    'Summarise the 2025 report of 40 pages.',
    'Sales fell.\n\nProfit grew by 12%.',
    'Sales rose.\n\nProfit grew by 12%.',
  ],
  ['Help me.', 'Sure! Paris.', 'Sure! Rome.'],
  ['Refund it?', 'Yes, refund $20', 'Yes, refund $200'],
  ['Who?', 'Answer: Bush (father)', 'Answer: Bush (son)'],
  ['Fix it.', '```\nx = 1\nanswer = 42\n```', '```\nx = 2\nanswer = 42\n```'],
  ['Fix it.', 'def f():\n  g()\n  answer: int = 0', 'def f():\n  h()\n  answer: int = 0'],
  ['Compute it in code.', '```\nsum(a)\n```\nSo the result is 6.', '```\n6\n```\nSo the result is 6.'],
  ['Do both.', '1. Answer: 4\n2. Answer: 7', '1. Answer: 5\n2. Answer: 7'],
  ['How much is it?', '$5', '€5'],
  ['How much did it change?', 'It rose by 5 dollars.', 'It fell by 5 dollars.'],
  ['Which version?', 'Answer: 3.10', 'Answer: 3.1'],
  ['Which postcode?', '02134', '2134'],
  ['Which symbol?', 'Co', 'CO'],
  ['Which id?', 'aB3dE', 'Ab3De'],
  ['Write f.', 'if a:\n  b()\n  c()', 'if a:\n  b()\nc()'],
  ['Extract it.', '[1, 2]', '[2, 1]'],
  ['Extract it.', '{"id": 12345678901234567891}', '{"id": 12345678901234567892}'],
  ['Extract it.', '{"reasoning": "One way."}', '{"reasoning": "Another."}'],
  ['Extract it.', JSON.stringify({ a: long, b: 1 }), JSON.stringify({ a: long, b: 2 })],
  ['Book it.', callTool('book', { id: 'x' }), callTool('book', { id: 'X' })],
  ['Book it.', callTool('book', { id: 'x' }), callTools(['book', { id: 'x' }], ['book', { id: 'x' }])],
])('to %j, %j differs from %j', (question, first, second) => {
  expect(compare(question, first).answer).not.toBe(compare(question, second).answer)
})

test.each([
  ['empty', '  ', {}, {}],
  ['empty', '**Final answer:**', {}, {}],
  ['empty', '<think>4</think>', {}, {}],
  ['cut', 'Answer: 12', {}, { finishReason: 'length' }],
  ['broken', callTool('book', {}), { tools }, { brokenCalls: { a: { problem: 'bad', written: '{' } } }],
  ['broken', '{"a": ', json, {}],
  ['broken', 'Answer: 4', { tools, tool_choice: 'required' }, {}],
])('a reply that is %s agrees with nothing: %j', (form, said, fields, reply) => {
  expect(compare(SUM, said, fields, reply)).toEqual({ form, answer: null })
})

test("a number in an agent's message is not its whole answer", () => {
  const said = 'I refunded you.\n\nSo you get 40 euros.'
  expect([compare('How much?', said).form, compare('How much?', said, { tools }).form]).toEqual(['answer', 'prose'])
})
