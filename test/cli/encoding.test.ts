// Every command that reads a text file reads it the same way.
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import template from '../../examples/library.js?raw'
import { readDocuments } from '../../src/cli/files/documents.ts'
import { readOutcomes } from '../../src/cli/files/outcomes.ts'
import { readCheckout, readConversationBatches } from '../../src/cli/files/tau2.ts'
import { checkoutPathOf, DOMAIN_FILES } from '../../src/suites/tau2/files.ts'
import { runCli, startRostrum } from '../support/server.ts'

const WORDS = 'Crème à 3 €'
let rostrum: Awaited<ReturnType<typeof startRostrum>>

/** Saves a file as Windows-1252. */
function save(name: string, text: string): string {
  const path = join(rostrum.folder, 'files', name)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, Buffer.from(text.replaceAll('€', '\x80'), 'latin1'))
  return path
}

const files: Record<string, string> = {}

beforeAll(async () => {
  rostrum = await startRostrum()
  files.questions = save('quiz.csv', `question,answer\nWhat?,${WORDS}\n`)
  files.document = save('menu.txt', WORDS)
  files.outcomes = save('outcomes.jsonl', JSON.stringify({ prompt: WORDS, outcomes: {} }))
  files.results = save('results.jsonl', JSON.stringify({ id: WORDS }))
  save('menu.json', JSON.stringify({ words: WORDS }))
  files.module = save('menu.js', `import menu from './menu.json'\nglobalThis.words = menu.words\n${template}`)
  for (const name of DOMAIN_FILES.retail.required)
    save(join('tau2', checkoutPathOf('retail', name)), JSON.stringify(WORDS))
  files.checkout = join(rostrum.folder, 'files')
})

afterAll(() => rostrum.stop())

test.each([
  ['suites import questions', 'questions', 'quiz.csv'],
  ['documents add', 'document', 'menu.txt'],
  ['train router --outcomes', 'outcomes', 'outcomes.jsonl'],
  ['suites add', 'module', 'menu.json'],
  ['suites check', 'module', 'menu.json'],
  ['suites import tau2', 'checkout', 'retail'],
  ['suites replay retail', 'results', 'results.jsonl'],
  ['evaluations import retail', 'results', 'results.jsonl'],
])('`%s` refuses what is not UTF-8, names the file, and takes --encoding', async (command, file, named) => {
  const args = [...command.split(' '), files[file]]
  const refused = await rostrum.cli(args)
  expect(refused.code).toBe(2)
  expect(refused.stderr).toMatch(new RegExp(`${named}.*: It is not UTF-8 text.*--encoding windows-1252`))
  expect((await rostrum.cli([...args, '--encoding', 'windows-1252'])).stderr).not.toMatch(/encoding/)
})

test('each reader keeps the accents of the encoding that is named', async () => {
  const encoding = 'windows-1252'
  expect(readDocuments([files.document], encoding)).toMatchObject([{ text: WORDS }])
  expect(readOutcomes(files.outcomes, encoding)).toMatchObject([{ prompt: WORDS }])
  expect(await readConversationBatches(files.results, encoding)).toEqual([JSON.stringify({ id: WORDS })])
  expect(Object.values(readCheckout(files.checkout, encoding)[0].files)).toContain(JSON.stringify(WORDS))
  expect((await rostrum.cli(['suites', 'add', files.module, '--encoding', encoding])).code).toBe(0)
  expect(await rostrum.call('GET', '/v1/suites/menu/source')).toContain(WORDS)
})

test('an unknown encoding is refused before anything is read', async () => {
  const run = await runCli(['documents', 'add', 'nowhere', '--encoding', 'ansi'])
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('such as windows-1252') })
})

test('ids that are too long for a double stay apart', () => {
  const ids = ['12345678901234567891', '12345678901234567892']
  const documents = save('long.jsonl', ids.map((id) => `{"id": ${id}, "text": "a"}`).join('\n'))
  expect(readDocuments([documents]).map(({ id }) => id)).toEqual(ids)
  const outcomes = save('long.json', `[${ids.map((id) => `{"id": ${id}, "outcomes": {"a": {"costUsd": 1.50}}}`)}]`)
  expect(readOutcomes(outcomes)).toEqual(ids.map((id) => ({ id, outcomes: { a: { costUsd: 1.5 } } })))
})

test('documents may come as one array, and a heading may have a no-break space', () => {
  const array = save('array.jsonl', JSON.stringify([{ text: 'one' }, { id: 'b', text: 'two' }]))
  expect(readDocuments([array]).map(({ id, text }) => `${id} ${text}`)).toEqual(['array.jsonl#1 one', 'b two'])
  expect(readDocuments([save('pasted.md', '#\u00a0Menu\nSoup')], 'windows-1252')).toMatchObject([{ title: 'Menu' }])
})

test('an empty table of outcomes is refused by its name', () => {
  expect(() => readOutcomes(save('none.jsonl', '\n'))).toThrow(/none.jsonl: It is empty/)
})

test('tables of outcomes may be joined, and their prompts stay exactly as they are', () => {
  const row = { prompt: 'a\ufeffb\r\n' }
  const path = save('joined.jsonl', '')
  writeFileSync(path, `\ufeff${JSON.stringify(row)}\r\n`.repeat(2))
  expect(readOutcomes(path)).toEqual([row, row])
})
