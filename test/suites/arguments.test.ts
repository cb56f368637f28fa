import { type Schema, validate } from '@cfworker/json-schema'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Conversation } from '../../src/episodes/conversation.ts'
import { noJournal } from '../../src/models/model.ts'
import { parseTurn } from '../../src/stepping/step-input.ts'
import { argumentChecker, type ParsedArguments } from '../../src/suites/tool-calls/arguments.ts'
import { viaggiSuites } from '../../src/suites/viaggi/viaggi-suite.ts'
import { callTool, say } from '../support/stand-in.ts'

const [NUMBER, INTEGER, STRING, NULL] = (['number', 'integer', 'string', 'null'] as const).map((type) => ({ type }))
const object = (properties: object, more: Schema = {}): Schema => ({ type: 'object', properties, ...more }) as Schema
const $defs = { stay: object({ nights: INTEGER, note: STRING }) }
const STAY = { $ref: '#/$defs/stay' }

const read = (schema: Schema, x: unknown): ParsedArguments =>
  argumentChecker(object({ x: schema }, { $defs, required: ['x'] }))({ x })

const COERCED: [string, Schema, unknown, unknown][] = [
  ['a decimal', NUMBER, '4.5', 4.5],
  ['an exponent', NUMBER, ' -1e3 ', -1000],
  ['a whole decimal', INTEGER, '4.0', 4],
  ['a boolean', { type: 'boolean' }, 'false', false],
  ['an enum', { enum: [1, 2] }, '1', 1],
  ['a list of types', { type: ['number', 'null'] }, '4.5', 4.5],
  ['a list of types in anyOf', { anyOf: [{ type: ['integer', 'null'] }] }, '1', 1],
  ['constants in anyOf', { anyOf: [{ const: 1 }, { const: 2 }] }, '1', 1],
  ['a number beside other words', { anyOf: [INTEGER, { type: 'string', enum: ['all'] }] }, '1', 1],
  ['allOf', { allOf: [INTEGER, { minimum: 1 }] }, '1', 1],
  ['an optional object', { anyOf: [STAY, NULL] }, { nights: '1', note: null }, { nights: 1 }],
  ['an optional array', { oneOf: [{ type: 'array', items: STAY }, NULL] }, [{ nights: '1' }], [{ nights: 1 }]],
  ['a $ref with siblings', { ...STAY, properties: { n: NUMBER } }, { nights: '1', n: '2' }, { nights: 1, n: 2 }],
  ['a tuple', { prefixItems: [STRING, NUMBER], items: INTEGER }, ['1', '2.5', '3'], ['1', 2.5, 3]],
  [
    'a map',
    { patternProperties: { '^s': STRING }, additionalProperties: NUMBER },
    { s: '1', n: '1' },
    { s: '1', n: 1 },
  ],
  ['a condition', { if: { required: ['a'] }, else: object({ b: NUMBER }) }, { b: '1' }, { b: 1 }],
  [
    'null for an optional field',
    object({ a: STRING, b: { type: ['string', 'null'] } }),
    { a: null, b: null },
    { b: null },
  ],
  [
    'the nearest alternative',
    { anyOf: [object({ a: NUMBER, b: NUMBER }), object({ a: STRING, b: NUMBER })] },
    { a: '1', b: '2' },
    { a: '1', b: 2 },
  ],
]

describe('arguments', () => {
  test.each(COERCED)('are coerced: %s', (_, schema, given, expected) => {
    expect(read(schema, given)).toEqual({ args: { x: expected } })
  })

  test.each<[Schema, unknown]>([
    [INTEGER, '4.5'],
    [NUMBER, '4,5'],
    [NUMBER, ''],
    [NUMBER, '0x10'],
    [NUMBER, '1e999'],
    [INTEGER, '9007199254740993'],
    [NUMBER, null],
    [{ type: 'array', items: NUMBER }, [null]],
    [{ type: 'boolean' }, '1'],
    [STRING, 1],
    [object({}, { additionalProperties: false }), { unknown: null }],
  ])('are refused where that would take a guess: %j, %j', (schema, given) => {
    expect(read(schema, given)).toHaveProperty('problem')
  })

  test('that are valid stay as they are, even beside one that is coerced', () => {
    const leaf = fc.constantFrom<Schema>(NUMBER, INTEGER, STRING, NULL, {}, { enum: ['1', 2] }, { type: 'boolean' })
    const { schema } = fc.letrec<{ schema: Schema }>((tie) => {
      const pair = fc.tuple(tie('schema'), tie('schema'))
      const composite = pair.chain(([a, b]) =>
        fc.constantFrom<Schema>(
          { anyOf: [a, b] },
          { oneOf: [a, b] },
          { allOf: [a, b] },
          { items: a },
          object({ a, b }),
        ),
      )
      return { schema: fc.oneof({ maxDepth: 3 }, leaf, composite) }
    })
    const scalar = fc.constantFrom('1', '2', '4.5', 'true', 1, 2, null)
    const value = fc.oneof(scalar, fc.array(scalar), fc.record({ a: scalar, b: scalar }))
    const property = fc.property(schema, value, (x, given) => {
      fc.pre(validate(given, structuredClone(x), '2020-12').valid)
      const check = argumentChecker(object({ x, n: NUMBER }))
      expect(check({ x: given, n: '1' })).toEqual({ args: { x: given, n: 1 } })
    })
    fc.assert(property, { numRuns: 1000, seed: 1 })
  })
})

describe('the travel suites', () => {
  async function answerTo(message: object, finishReason?: string): Promise<Record<string, unknown>> {
    const environment = await viaggiSuites[1].open({ task: 'L1', episode: 'test' })
    const conversation = new Conversation(environment, { maxTurns: 2, journal: noJournal })
    const [answer] = await conversation.step(parseTurn({ message, finishReason }, [], environment.tools))
    return JSON.parse(String(answer.content))
  }

  test('take a quoted amount, and null for the stars', async () => {
    const converted = await answerTo(callTool('converti_valuta', { importo: '4.5', da: 'EUR', a: 'USD' }))
    expect(converted).toEqual({ importo: 5.04, valuta: 'USD' })
    const all = await answerTo(callTool('cerca_hotel', { citta: 'Roma' }))
    expect(await answerTo(callTool('cerca_hotel', { citta: 'Roma', stelle: null }))).toEqual(all)
  })

  const USAGE = ' Uso corretto: cerca_hotel(citta: string, stelle?: integer).'
  const UNREADABLE =
    'La chiamata non è valida. Servono il nome di uno strumento e, come argomenti, un oggetto JSON valido e completo.'
  const hotels = (args: unknown): object => callTool('cerca_hotel', args)

  test.each([
    [hotels({}), `Manca l'argomento "citta".${USAGE}`],
    [hotels({ citta: 7 }), `citta: Il tipo è "number", ma deve essere "string".${USAGE}`],
    [hotels({ citta: 'Roma', stelle: 0 }), `stelle: 0 è inferiore al minimo, 1.${USAGE}`],
    [hotels({ citta: 'Roma', stelle: '6' }), `stelle: 6 è superiore al massimo, 5.${USAGE}`],
    [hotels({ citta: 'x'.repeat(200_000) }), `Gli argomenti superano i 200000 caratteri.${USAGE}`],
    [
      hotels(`{"citta":${'['.repeat(30)}${']'.repeat(30)}}`),
      `Gli argomenti hanno più di 24 livelli di annidamento.${USAGE}`,
    ],
    [hotels('{"citta": '), UNREADABLE],
    [say('<tool_call>cerca_hotel Roma</tool_call>'), UNREADABLE],
    [say('<tool_call>{"name": "annulla"}</tool_call>'), 'Lo strumento "annulla" non esiste.'],
    [
      callTool('annulla', {}),
      expect.stringMatching(/^Lo strumento "annulla" non esiste\. Gli strumenti sono cerca_volo, /),
    ],
  ])('refuse bad call %# in Italian', async (message, errore) => {
    expect(await answerTo(message)).toEqual({ errore })
  })
})
