import fc from 'fast-check'
import { expect, test } from 'vitest'
import { LIMITS } from '../../src/core/limits.ts'
import { streamRows } from '../../src/training/recorded/stream-rows.ts'

async function* chunksOf(text: string, size: number): AsyncGenerator<Uint8Array> {
  const bytes = Buffer.from(text)
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size)
}

async function read(text: string, size = 65_536): Promise<{ rows: unknown[]; rest: unknown }> {
  const rows: unknown[] = []
  const rest = await streamRows(chunksOf(text, size), async (row) => {
    rows.push(row)
  })
  return { rows, rest }
}

test('a table gives the same rows wherever the network cuts it', async () => {
  const json = fc.jsonValue({ stringUnit: 'binary' })
  await fc.assert(
    fc.asyncProperty(
      fc.array(json),
      json,
      fc.integer({ min: 1, max: 40 }),
      fc.nat(2),
      async (rows, other, size, indent) => {
        const body = { '"outcomes': [other], nested: { outcomes: rows }, outcomes: rows, seed: 1 }
        const text = `${JSON.stringify(body, null, indent)}\n`
        const { outcomes, ...others } = JSON.parse(text)
        expect(await read(text, size)).toEqual({ rows: outcomes, rest: { ...others, outcomes: [] } })
      },
    ),
  )
})

test('an empty body is an empty object, half a character is replaced, and only an array is a table', async () => {
  expect(await read('')).toEqual({ rows: [], rest: {} })
  expect((await read('{"outcomes": ["\\ud83d"]}')).rows).toEqual(['\ufffd'])
  expect(await read('{"outcomes": {"a": [1]}}')).toEqual({ rows: [], rest: { outcomes: { a: [1] } } })
})

test.each([1, 65_536])('a byte order mark inside a string is kept, in chunks of %i bytes', async (size) => {
  const text = '\ufeff{"outcomes": [{"\ufeffid": "\ufeffa\ufeff"}, "\\ufeff\\ufeff"]}'
  expect((await read(text, size)).rows).toEqual([{ '\ufeffid': '\ufeffa\ufeff' }, '\ufeff\ufeff'])
})

test.each(['{"outcomes": [1', '{"outcomes": [1,]}', '{"seed": sk-secret}', '{} {}', '"cut'])(
  '%s is refused without being quoted',
  async (text) => {
    const message = 'The body is not valid JSON. Check its quotes, commas and brackets.'
    await expect(read(text)).rejects.toMatchObject({ status: 400, message })
  },
)

test('the limits on nesting and on values hold for each row, not for the table', async () => {
  const wide = (values: number): string => `[${'0,'.repeat(values)}0]`
  await expect(read(`{"outcomes": ${'['.repeat(20_000)}`)).rejects.toMatchObject({ code: 'too_deep' })
  await expect(read(`{"outcomes": [${wide(LIMITS.values)}]}`)).rejects.toMatchObject({ code: 'too_many' })
  const row = wide(0.6 * LIMITS.values)
  expect((await read(`{"outcomes": [${row}, ${row}]}`)).rows).toHaveLength(2)
})
