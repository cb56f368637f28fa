// What users send, and the Python that τ² needs.
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse as parseCsv } from 'csv-parse/sync'
import fc from 'fast-check'
import { afterAll, describe, expect, test } from 'vitest'
import { readQuestionFile } from '../../src/cli/files/questions/read.ts'
import { CliError } from '../../src/cli/output.ts'
import { chatRequestSchema } from '../../src/core/chat-request.ts'
import { escapeControls } from '../../src/core/control-characters.ts'
import { csvLine } from '../../src/core/csv.ts'
import { ApiError } from '../../src/core/errors.ts'
import { measureJson } from '../../src/core/json.ts'
import { parse, parseJson } from '../../src/core/validation.ts'
import { calculate } from '../../src/suites/tau2/python/calculate.ts'
import { dumps, loads, loadsEach } from '../../src/suites/tau2/python/json.ts'
import { ToolError } from '../../src/suites/tau2/python/values.ts'
import { matchAnyWord, splitPassages } from '../../src/tools/passages.ts'
import { anyJson, forAll, soup, unlessRefused } from '../support/fuzz.ts'
import { tempFolder } from '../support/server.ts'

const jsonSoup = soup('{', '}', '[', ']', ',', ':', '"a"', '"', '\\"', '1', '-', 'null', '"\\ud83d"')

describe('a request', () => {
  function sizeOf(value) {
    if (typeof value !== 'object' || value === null) return { depth: 0, values: 0 }
    const inner = Object.values(value).map(sizeOf)
    return {
      depth: 1 + Math.max(0, ...inner.map(({ depth }) => depth)),
      values: inner.reduce((sum, { values }) => sum + values, Math.max(1, inner.length)),
    }
  }

  test('is measured as it would be once parsed', () =>
    forAll(anyJson, jsonSoup, (value, text) => {
      const body = { [text]: [text, value] }
      expect(measureJson(JSON.stringify(body), { depth: Infinity, values: Infinity })).toEqual(sizeOf(body))
    }))

  test('is parsed, or refused in a few words', () => {
    const loose = (fields) => fc.oneof({ arbitrary: fc.record(fields, { requiredKeys: [] }), weight: 6 }, anyJson)
    const message = loose({ role: fc.constant('user'), content: anyJson, tool_calls: fc.array(loose({ id: anyJson })) })
    const preferences = loose({
      cost: anyJson,
      within: anyJson,
      tools: fc.dictionary(fc.string({ size: 'xlarge' }), anyJson),
    })
    const body = loose({ model: fc.constant('m'), messages: fc.array(message, { maxLength: 2 }), preferences })
    return forAll(fc.oneof(body.map(JSON.stringify), jsonSoup), (text) => {
      try {
        parse(chatRequestSchema, parseJson(text))
      } catch (error) {
        expect(error).toBeInstanceOf(ApiError)
        expect(error.message.length).toBeLessThan(1000)
        return
      }
      expect(JSON.parse(text).model).toBe('m')
    })
  })
})

describe('a question file', () => {
  const folder = tempFolder()
  afterAll(() => rmSync(folder, { recursive: true }))

  function read(content) {
    writeFileSync(join(folder, 'questions'), content)
    return readQuestionFile(join(folder, 'questions'))
  }

  test('gives back the questions that were saved in it, in any text format', () => {
    const cell = fc.array(fc.constantFrom(...',;|\t\n"\\/#é[]{}: 0', '//', 'NaN')).map((parts) => `x${parts.join('')}x`)
    const quoted = (text) => `"${text.replaceAll('"', '""')}"`
    const delimited = (mark) => (rows) =>
      [`question${mark}answer`, ...rows.map((row) => Object.values(row).map(quoted).join(mark))].join('\n')
    const lines = (rows) => rows.map((row) => JSON.stringify(row)).join('\n')
    const save = fc.constantFrom(JSON.stringify, lines, delimited(','), delimited(';'), delimited('\t'))
    const rows = fc.uniqueArray(fc.record({ question: cell, answer: cell }), {
      minLength: 1,
      selector: (row) => row.question,
    })
    return forAll(rows, save, async (saved, write) => {
      expect((await read(write(saved))).questions).toMatchObject(saved.map((row) => ({ ...row })))
    })
  })

  test.each([
    ['many comments and no JSON', `${'/* a */ '.repeat(100)}x`],
    ['a long string that is never closed', `[{"question": "${'\\"'.repeat(300_000)}`],
  ])('with %s is refused, and does not hang', async (_name, content) => {
    await expect(read(content)).rejects.toBeInstanceOf(CliError)
  })

  test('that is damaged is read, or refused with a reason', () => {
    const start = fc.constantFrom(
      '',
      'question,answer\n',
      'sep="\n',
      '[{"question":"q","answer":',
      '{"',
      'PAR1',
      'PK\x03\x04',
      '\x1f\x8b',
    )
    const rest = soup('question', 'answer', 'choices', ',', '\t', '\n', '"', '{', '}', '[', ']', ':', '1', '/*', '//')
    return forAll(start, rest, fc.constantFrom('utf8', 'latin1', 'utf16le'), async (head, tail, encoding) => {
      await unlessRefused(CliError, () => read(Buffer.from(head + tail, encoding)))
    })
  })
})

test('an exported cell is read back as itself with its control characters escaped, and never as a formula', () =>
  forAll(soup('=', '+', '@', ',', ';', '\t', '1', 'word'), (text) => {
    fc.pre(text.isWellFormed())
    const [[, cell]] = parseCsv(csvLine(['id', text]), { record_delimiter: '\r\n' })
    expect([text, `'${text}`].map(escapeControls)).toContain(cell)
    expect(cell).not.toMatch(/^\s*[=+@-]/)
  }))

describe('document search', () => {
  test('makes a query of quoted words alone', () =>
    forAll(soup('NEAR(', ' AND ', 'NOT', '*', '^', ':', '-', 'the', '東京', 'ﬁ', '＂', 'word'), (query) => {
      expect(matchAnyWord(query)).toMatch(/^("[\p{L}\p{N}\p{M} ]+"( OR (?!$)|$))*$/u)
    }))

  test('cuts a text into passages that are whole, short, and together the text', () =>
    forAll(soup('word ', '. ', '\n\n', '😀', '東'), fc.integer({ min: 1, max: 200 }), (part, count) => {
      const text = part.toWellFormed().repeat(count)
      const passages = splitPassages(text)
      expect(passages.join('')).toBe(text)
      expect(passages.filter((passage) => passage.length > 1200 || !passage.isWellFormed())).toEqual([])
    }))
})

describe("τ²'s Python", () => {
  test('calculates sums and products as they are bracketed', () => {
    const OPERATORS = { '+': (a, b) => a + b, '-': (a, b) => a - b, '*': (a, b) => a * b }
    const { term } = fc.letrec((tie) => ({
      term: fc.oneof(
        { maxDepth: 2 },
        fc.integer({ min: -99, max: 99 }).map((value) => [String(value), value]),
        tie('pair'),
      ),
      pair: fc
        .tuple(tie('term'), fc.constantFrom('+', '-', '*'), tie('term'))
        .map(([[left, a], sign, [right, b]]) => [`(${left} ${sign} ${right})`, OPERATORS[sign](a, b)]),
    }))
    return forAll(term, ([text, value]) => expect(calculate(text)).toBe(`${value}.0`))
  })

  test('answers any expression with a number or with an error of its own', () => {
    const token = fc.constantFrom('9', '99999', '0', '1.5', '.', '+', '-', '*', '**', '/', '//', '(', ')', ' ')
    const expression = fc.array(token, { maxLength: 9 }).map((tokens) => tokens.join(''))
    return forAll(fc.oneof({ arbitrary: expression, weight: 5 }, anyJson), async (given) => {
      expect((await unlessRefused(ToolError, () => calculate(given))) ?? '0').toMatch(/^-?(\d|inf|nan)/)
    })
  })

  test('writes JSON in ASCII that reads back the same, whole or one object at a time', () =>
    forAll(fc.array(fc.record({ value: anyJson, text: jsonSoup })), (list) => {
      const written = dumps(loads(JSON.stringify(list)))
      expect(written).toMatch(/^[ -~]*$/)
      expect(JSON.parse(written)).toEqual(list)
      expect(dumps([...loadsEach(written)])).toBe(written)
    }))
})
