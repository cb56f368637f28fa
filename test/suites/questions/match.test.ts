import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { readVerdict } from '../../../src/suites/questions/judge.ts'
import { matchAnswer } from '../../../src/suites/questions/match.ts'

const verdict = (answer, reply, rest = {}) =>
  matchAnswer({ id: '1', question: 'How many apples, or what percent?', answer, ...rest }, reply).verdict

test.each([
  ['Onhava', ' onhava\n'],
  ['Onhava', '**Onhava**.'],
  ['Onhava', 'Not Kobaltana, surely.\n\nAnswer: Onhava'],
  ['Onhava', '**Answer:** Onhava\nConfidence: 90%'],
  ['Onhava', '**Final answer: Onhava**'],
  ['Onhava', 'Answer: Kobaltana\nNo, that is a village.\nFinal answer: Onhava'],
  ['Onhava', 'Answer: Kobaltana\nAnswer: Onhava'],
  ['1/2', '2/4'],
  ['Onhava', '### Answer:\n\nOnhava'],
  ['Onhava', 'It has the palace. So the answer is "Onhava".'],
  ['Onhava', 'Let me see. <answer>Onhava</answer>'],
  ["Zoë O'Neil", 'Zoe\u0308 O’Neil'],
  ['The Salt Road', 'Salt  Road'],
  ['06', 'Answer: 06'],
  ['12500', '12,500'],
  ['3,5', '3.50'],
  ['0.5', 'Hence $\\boxed{\\frac{1}{2}}$.'],
  ['-1500', '−1.5e3'],
  ['42', 'Answer: 42 apples'],
  ['50%', '50'],
  ['1987-03-04', 'March 4th, 1987'],
  ['4 Mar 1987', '1987/03/04'],
])('%j is matched by %j', (answer, reply) => expect(verdict(answer, reply)).toBe('right'))

test.each([
  ['Onhava', 'Onhava or Kobaltana'],
  ['Onhava', 'It is not Onhava.'],
  ['Onhava', 'Onhava is a town, but I pick Kobaltana.'],
  ['Onhava', "I don't think the answer is Onhava."],
  ['Onhava', 'Answer: Onhava\nor Kobaltana'],
  ['Onhava', 'Answer:\nOnhava\nKobaltana'],
  ['Onhava', 'Answer:\n\nOnhava\n\nKobaltana'],
  ['Onhava', 'Wrong answer: Onhava'],
  ['Onhava', '\\boxed{Kobaltana}, \\boxed{Onhava}'],
  ['06', '6'],
  ['42', '41, 42, 43'],
  ['42', '42 million'],
  ['42', '42 pears'],
  ['C', 'C++'],
  ['$5', '€5'],
  ['1,10', '1,1'],
  ['3.14159', '3.14'],
  ['9007199254740993', '9007199254740992'],
  ['1987-03-04', '04/03/1987'],
])('%j is not matched by %j, which is left to a judge', (answer, reply) =>
  expect(verdict(answer, reply)).toBe('unsure'),
)

test.each([
  ['42', '142'],
  ['42', '-42'],
  ['5', '5!'],
  ['102', '10²'],
])('%j is plainly not %j, so no judge is asked', (answer, reply) => expect(verdict(answer, reply)).toBe('wrong'))

test('a currency sign needs no mention in the question', () => {
  expect(verdict('3.50', '$3.5', { question: 'What does it cost?' })).toBe('right')
})

test('a key that was stored as a worked solution is its result', () => {
  const keys = ['Six sevens.\n#### 42', 'So $6\\cdot7=\\boxed{42}$.', 'Six sevens. The answer is 42.']
  expect(keys.map((key) => verdict(key, 'Answer: 42'))).toEqual(['right', 'right', 'right'])
})

test('with `contains`, the answer must hold the key, and not only the working', () => {
  const replies = ['Answer: ONHAVA, in Zembla', 'It is in Onhava.', 'Not Onhava.\nAnswer: Kobaltana']
  expect(replies.map((reply) => verdict('onhava', reply, { match: 'contains' }))).toEqual(['right', 'right', 'unsure'])
})

test('saying nothing is wrong, and an alternative is right', () => {
  expect(verdict('Onhava', ' \n')).toBe('wrong')
  expect(verdict('Onhava', 'Onhava City', { alternatives: ['Onhava City'] })).toBe('right')
})

test('any answer matches itself', () => {
  const answers = fc.string({ unit: 'grapheme', minLength: 1 }).filter((text) => text.trim() !== '')
  fc.assert(
    fc.property(answers, (answer) => verdict(answer, answer) === 'right'),
    { seed: 5, examples: [[' Answer: yes ']] },
  )
})

describe.each([
  { question: 'Which metal?', choices: ['Iron', 'Tin', 'Lead'] },
  { question: 'Which metal?\n\nAnswer Choices:\nA. Iron\nB. Tin\nC. Lead' },
  { question: 'Which metal? (A) Iron (B) Tin (C) Lead' },
])('with choices: $question', (question) => {
  test.each([
    ['right', ['b', '(B)', 'Answer: B.', 'B) Tin', 'Option B', 'B (Tin)', 'tin']],
    ['wrong', ['A', 'Answer: C. Lead', 'Iron']],
    ['unsure', ['A or B', 'B, C', 'B. Lead', 'A. Iron\nB. Tin', 'B is wrong']],
  ])('%s', (expected, replies) => {
    expect(replies.map((reply) => verdict('B', reply, question))).toEqual(replies.map(() => expected))
  })
})

test.each([
  ['The same town.\nVerdict: correct', true],
  ['**Verdict:** Incorrect.', false],
  ['```json\n{"correct": true, "reason": "Same."}\n```', true],
  ['INCORRECT', false],
  ['It would be correct in another year.', undefined],
  ['Verdict: correct or incorrect', undefined],
  ['Verdict: correct\nOn reflection, the year differs.\nVerdict: incorrect', false],
  ['<think>Verdict: incorrect</think>\n### Verdict\n✅ **Correct**', true],
  ['<think>Verdict: correct', undefined],
  ['Stessa città.\nVerdetto: corretta', true],
  ['Verdetto: non corretto', false],
  ['The verdict is incorrect, because the year differs.', false],
  ['Final verdict: $\\boxed{\\text{correct}}$', true],
  ['Verdict: correct. Both name the same town.', true],
  ['Verdict: not correct', false],
  ['Verdict: partially correct', undefined],
  ['Verdict: correct/incorrect', undefined],
  ['{"verdict": "incorrect", "reason": "The correct: answer is 5."}', false],
  ['Verdict: incorrect\nThe correct answer: yes', false],
  ['Not correct: yes, it names another town.', undefined],
  ['', undefined],
])('the verdict in %j is %s', (text, expected) => expect(readVerdict(text)).toBe(expected))
