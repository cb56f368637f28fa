// What models and their servers send.
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { classify } from '../../src/models/wire/failure.ts'
import { liftCalls } from '../../src/models/wire/tool-arguments.ts'
import { withoutMessageTag } from '../../src/routing/orchestrator/format.ts'
import { untoldFacts } from '../../src/suites/grading/facts.ts'
import { readVerdict } from '../../src/suites/questions/judge.ts'
import { matchAnswer } from '../../src/suites/questions/match.ts'
import { DraftError } from '../../src/synthesis/draft.ts'
import { acceptRecords, acceptSchema } from '../../src/synthesis/validate-data.ts'
import { parseToolArguments, stringParameters } from '../../src/tools/tool.ts'
import { anyJson, cut, forAll, lengths, soup, unlessRefused } from '../support/fuzz.ts'
import { assemble, callsOf, delta, events, piece, read } from '../support/wire.ts'

const args = fc.dictionary(fc.string(), anyJson, { maxKeys: 3 }).map((fields) => JSON.stringify(fields))

describe('the wire reader', () => {
  test('gives a message or a failure for any bytes, however they are cut', () => {
    const chunks = [events(delta({ content: 'é' })), events(delta({}, 'stop')), events(piece(0, 'c', 'find', '{}'))]
    const body = soup(
      ...chunks,
      'data:',
      'event: error',
      'error:',
      ':',
      '[DONE]',
      '\n\n',
      '{',
      '}',
      'null',
      '{"error":1}',
    )
    return forAll(body, fc.integer({ min: 1, max: 40 }), fc.constantFrom(200, 429), async (text, step, status) => {
      const [atOnce, inPieces] = [await read(text, { status }), await read(text, { step, status })]
      expect(Boolean(atOnce.message)).toBe(!atOnce.failure)
      expect(inPieces.failure?.kind).toBe(atOnce.failure?.kind)
      expect(inPieces.message?.content).toBe(atOnce.message?.content)
    })
  })

  test('reads the same words and calls from a stream wherever its deltas break, and passes the same on', () => {
    const text = soup('<think>', '</think>', '<tool_call>', '</tool_call>', '{"name":"find"}', '<', '<tool', ' ', 'so')
    const streamed = (pieces) => read(events(...pieces.map((content) => delta({ content })), delta({}, 'stop')))
    return forAll(text, lengths, async (content, sizes) => {
      const [atOnce, inPieces] = [await streamed([content]), await streamed(cut(content, sizes))]
      expect(callsOf(inPieces)).toEqual(callsOf(atOnce))
      expect(inPieces.message.content?.trim() ?? '').toBe(atOnce.message.content?.trim() ?? '')
      expect(assemble(inPieces.deltas).content.trim()).toBe(inPieces.message.content?.trim() ?? '')
    })
  })

  test('joins the pieces of several calls into the calls that were sent', () =>
    forAll(fc.array(args, { minLength: 1, maxLength: 3 }), lengths, async (sent, sizes) => {
      const chunks = sent.flatMap((text, index) => [
        piece(index, `c${index}`, 'find', ''),
        ...cut(text, sizes).map((part) => piece(index, undefined, undefined, part)),
      ])
      const reading = await read(events(...chunks, delta({}, 'tool_calls')))
      expect(callsOf(reading)).toEqual(sent.map((text) => ['find', text]))
      expect(assemble(reading.deltas).calls).toEqual(reading.message.tool_calls)
    }))

  test('reads any JSON in any field of a message', () => {
    const block = fc.record({
      type: fc.constant('reasoning.text'),
      text: fc.oneof(anyJson, fc.constant({ toString: 1 })),
    })
    return forAll(fc.dictionary(fc.string(), anyJson), fc.array(block), async (fields, reasoning_details) => {
      const { message } = await read(events(delta({ ...fields, content: 'hi', reasoning_details }, 'stop')))
      expect(message.content).toBe('hi')
    })
  })

  test('lifts each call out of the words around it', () =>
    forAll(fc.array(args, { maxLength: 3 }), fc.stringMatching(/^[a-z]+$/), (sent, word) => {
      const blocks = sent.map((text) => `<tool_call>\n{"name": "find", "arguments": ${text}}\n</tool_call>`)
      const { calls, rest } = liftCalls('', word + blocks.join(''), ['find'])
      expect({ calls, rest }).toEqual({ calls: sent.map((written) => ({ name: 'find', written })), rest: word })
    }))

  test('classifies any error, with a wait that is a number', () => {
    const words = soup('model', ' not found', 'rate limit', '<p>', 'max_tokens ', 'invalid api key')
    const details = fc.constantFrom('1.5s', '.s', '1.2.3s').map((retryDelay) => [{ retryDelay }])
    const error = fc.record({ message: fc.oneof(words, anyJson), code: anyJson, details }, { requiredKeys: [] })
    const wait = fc.constantFrom('', '3', '-1', '1e999', 'soon', 'Wed, 21 Oct 2015 07:28:00 GMT')
    const body = fc.oneof(fc.record({ error }), error, words, anyJson)
    return forAll(body, fc.integer({ min: 200, max: 599 }), wait, (said, status, after) => {
      const failure = classify(said, { status, headers: new Headers({ 'retry-after': after }) })
      expect(failure).toMatchObject({ kind: expect.any(String), serverMessage: expect.any(String) })
      expect(failure.retryAfterMs ?? 0).toBeGreaterThanOrEqual(0)
    })
  })
})

describe('a conductor', () => {
  test('has its arguments read as the schema wants them, or is told why not', () => {
    const text = fc.oneof(args, soup('{', '}', '"query"', ':', ',', '"x"', '1', '[', ']', 'null', '"__proto__"'))
    const withQuery = anyJson.map((query) => JSON.stringify({ query }))
    const withName = soup('a', '/', '~', '%').map((name) => JSON.stringify({ query: 'x', [name]: 1 }))
    const parameters = { ...stringParameters('query', ''), additionalProperties: false }
    return forAll(fc.oneof(text, withQuery, withName), (written) => {
      const reading = parseToolArguments({ parameters }, written)
      expect('problem' in reading ? reading.problem : reading.args.query).toBeTypeOf('string')
    })
  })

  test('is heard without the tag around its words', () =>
    forAll(soup('word', '<b>', '\n'), fc.constantFrom('', '</message>', '</message>\n'), (said, end) => {
      expect(withoutMessageTag({ message: { content: ` <message>${said}${end}` } }).message.content).toBe(said.trim())
    }))
})

describe('grading', () => {
  const answer = soup(
    'Answer:',
    '**',
    '\\boxed{',
    '}',
    '<answer>',
    '$',
    '1',
    ',000',
    '.5',
    'e9',
    '/3',
    '%',
    '(b)',
    ' or ',
    ...String.raw`\frac \sqrt \boxed{ \log_ \pm ^ ! | = x ( ) { } 1e999 minutes`.split(' '),
  )

  test('takes the right answer itself, and has a verdict on any reply', () =>
    forAll(answer, answer, (right, reply) => {
      fc.pre(right.trim() !== '')
      const question = { question: 'What?', answer: right.trim() }
      expect(matchAnswer(question, right).verdict).toBe('right')
      expect(['right', 'wrong', 'unsure']).toContain(matchAnswer(question, reply).verdict)
    }))

  test('tells whole numbers apart however they are grouped, and finds them in a sentence', () =>
    forAll(fc.integer(), fc.integer({ min: 0, max: 1 }), (number, off) => {
      const { verdict } = matchAnswer(
        { question: 'What?', answer: String(number) },
        (number + off).toLocaleString('en'),
      )
      expect(verdict === 'right').toBe(off === 0)
      expect(untoldFacts([number], [`It costs ${number.toLocaleString('en')} in all.`])).toEqual([])
    }))

  test('never reads a verdict as the opposite of the one that a judge ends with', () =>
    forAll(soup('Verdict', ': ', 'correct', 'incorrect', '**', 'yes', '\n'), fc.boolean(), (reasons, correct) => {
      expect(readVerdict(`${reasons}\nVerdict: ${correct ? 'correct' : 'incorrect'}`)).not.toBe(!correct)
    }))
})

test('whatever the author of a suite writes as its schema and records is accepted or is a flaw to mend', () => {
  const name = fc.constantFrom('pets', 'id', 'constructor', 'toString', '__proto__')
  const field = fc.record({ type: fc.constantFrom('string', 'array'), references: fc.option(name) })
  const table = fc.dictionary(name, field).map((fields) => ({ ...fields, id: { type: 'string' } }))
  const records = fc.dictionary(name, fc.array(fc.dictionary(name, anyJson), { maxLength: 2 }))
  return forAll(fc.dictionary(name, table), records, soup('```', 'json', '{', ']'), async (tables, rows, words) => {
    await unlessRefused(DraftError, () => acceptSchema(words))
    const reply = JSON.stringify({ description: 'A vet.', policy: 'Help.', tables })
    const schema = await unlessRefused(DraftError, () => acceptSchema(reply))
    if (schema) await unlessRefused(DraftError, () => acceptRecords(JSON.stringify(rows), schema))
  })
})
