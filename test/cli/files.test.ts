import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { parquetWriteBuffer } from 'hyparquet-writer'
import { afterAll, expect, test } from 'vitest'
import writeWorkbook from 'write-excel-file/node'
import { readQuestionFile } from '../../src/cli/files/questions/read.ts'
import { tempFolder } from '../support/server.ts'

const folder = tempFolder()
afterAll(() => rmSync(folder, { recursive: true }))

/** The name says nothing, since the format is told from the content. */
async function read(content, options = {}) {
  const path = join(folder, 'file')
  writeFileSync(path, await content)
  return readQuestionFile(path, options)
}

const CLEAN = [
  { id: 'q1', question: 'Which gate, in two digits?', answer: '06' },
  { id: 'q2', question: 'Who wrote "Salt; and Stone"?', answer: 'Zoë' },
  { id: 'q3', question: 'A café costs what?\nAnswer in €.', answer: '3.50' },
]
const HEADINGS = ['id', 'question', 'answer']
const ROWS = CLEAN.map(Object.values)

const quoted = (cell) => (/[",;\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)
const lines = (rows, delimiter = ',') => rows.map((row) => `${row.map(quoted).join(delimiter)}\n`).join('')
const CSV = lines([HEADINGS, ...ROWS])
const JSONL = CLEAN.map((row) => JSON.stringify(row)).join('\n')
const workbook = (sheets) => writeWorkbook(Object.entries(sheets).map(([sheet, data]) => ({ sheet, data }))).toBuffer()
const parquet = (rows) => {
  const columnData = Object.keys(rows[0]).map((name) => ({ name, data: rows.map((row) => row[name]) }))
  return Buffer.from(parquetWriteBuffer({ columnData }))
}

test.each(
  Object.entries({
    CSV,
    'semicolons, a byte order mark and CRLF': `\ufeff${lines([HEADINGS, ...ROWS], ';').replaceAll('\n', '\r\n')}`,
    'a sep= line': `sep=|\n${lines([HEADINGS, ...ROWS], '|')}`,
    'other headings': lines([['ID', ' Question Text ', 'Correct_Answer (short)'], ...ROWS]),
    'other order, and more columns': lines([HEADINGS, ...ROWS].map(([id, ...rest]) => [...rest.reverse(), 'x', id])),
    'a title, empty rows and a footer': lines([
      ['Quiz, 2026'],
      [],
      HEADINGS,
      ROWS[0],
      ['', '', ''],
      ...ROWS.slice(1),
      [],
      ['3 rows'],
    ]),
    'two files joined': lines([HEADINGS, ROWS[0], HEADINGS, ...ROWS.slice(1)]),
    'trailing delimiters': lines([HEADINGS, ...ROWS.map((row) => [...row, ''])]),
    'guarded zeros': CSV.replace(',06', ',"=""06"""'),
    'backslashes before quotes': CSV.replaceAll('""Salt', '\\"Salt').replace('Stone""', 'Stone\\"'),
    'a code fence and a no-break space': `\`\`\`csv\n${CSV.replace('Which ', 'Which\u00a0')}\`\`\`\n`,
    gzip: gzipSync(CSV),
    JSON: JSON.stringify(CLEAN, null, 2),
    'JSON under a name': JSON.stringify({ title: 'Quiz', data: CLEAN }),
    'JSON with a number, a comment and a trailing comma': `// quiz\n${JSON.stringify(CLEAN).replace('"3.50"}', '3.50},')}`,
    "pandas' columns": JSON.stringify(
      Object.fromEntries(HEADINGS.map((name) => [name, { ...CLEAN.map((row) => row[name]) }])),
    ),
    JSONL: `${JSONL.replace('\n', '\r\n\r\n')}\n`,
    xlsx: workbook({ Notes: [['Read me']], Quiz: [['Quiz'], [null], HEADINGS, ...ROWS] }),
    'JSONL laid out over lines, with # comments and NaN': CLEAN.map(
      (row) => `# a row\n${JSON.stringify(row, null, 1).replace('{', '{"category": NaN,')}`,
    ).join('\n'),
    'JSONL whose keys change case': JSONL.replace('"answer"', '"Answer"'),
    Parquet: parquet(CLEAN),
  }),
)('%s gives the clean questions', async (_name, content) => {
  expect((await read(content)).questions).toEqual(CLEAN)
})

test.each([
  'question,answer,notes\n"When, roughly?",1987, \n',
  'question, answer, notes\n"When, roughly?", 1987, easy',
])('a quoted comma, and spaces that the headings have too, raise no doubt: %j', async (content) => {
  expect(await read(content)).toMatchObject({
    questions: [{ question: 'When, roughly?', answer: '1987' }],
    warnings: [],
  })
})

test('a TSV may hold quotes that quote nothing, and so may the inside of an unquoted cell', async () => {
  const tsv = await read('question\tanswer\n"Salt" is by whom?\tZoë\nHow long is 6" in cm?\t15.24\n')
  expect(tsv.questions.map(({ question }) => question)).toEqual(['"Salt" is by whom?', 'How long is 6" in cm?'])
  const csv = await read(
    'question,answer\nHow long is 6" in cm?,15.24\n"""Salt"",\nby whom?",G\\"odel\n"Where?","C:\\"\n',
  )
  expect(csv.questions).toMatchObject([
    { question: 'How long is 6" in cm?' },
    { question: '"Salt",\nby whom?', answer: 'G\\"odel' },
    { answer: 'C:\\' },
  ])
})

test("JSON's numbers stay as they are written", async () => {
  const { questions } = await read('{"id": 12345678901234567891, "question": "NaN // 1.0", "answer": [1.50, NaN, 1e3]}')
  expect(questions).toEqual([
    { id: '12345678901234567891', question: 'NaN // 1.0', answer: '1.50', alternatives: ['1e3'] },
  ])
})

test('chat messages are a question, and a list of answers holds alternatives', async () => {
  const { questions } = await read('{"input": [{"role": "user", "content": "Who?"}], "ideal": ["Zoë", "Zoe"]}')
  expect(questions).toEqual([{ id: '1', question: 'Who?', answer: 'Zoë', alternatives: ['Zoe'] }])
})

test("a workbook's numbers are read as they are shown", async () => {
  const cells = [{ value: 6, format: '00' }, { value: 0.07, format: '0%' }, 0.1 + 0.2, 12500, true]
  const rows = cells.map((cell, index) => [`Question ${index}`, cell])
  const { questions } = await read(workbook({ Quiz: [['question', 'answer'], ...rows] }))
  expect(questions.map(({ answer }) => answer)).toEqual(['06', '7%', '0.3', '12500', 'true'])
})

test("a workbook's dates and times are read as they are shown, and never as a count of days", async () => {
  const cases = [
    [31840, 'm/d/yy', '1987-03-04'],
    [31840, '[$-409]mmmm\\ d\\,\\ yyyy;@', '1987-03-04'],
    [31837, 'mmm\\-yy', 'March 1987'],
    [16.75 / 24, 'h:mm', '16:45'],
    [6.5 / 24, 'hh:mm:ss', '06:30:00'],
    [16.75 / 24, '[$-409]h:mm\\ AM/PM;@', '4:45 PM'],
    [1.5, '[h]:mm:ss', '36:00:00'],
    [95 / 86400, 'mm:ss', '01:35'],
  ]
  const rows = cases.map(([value, format]) => [format, { value, format }])
  const { questions } = await read(workbook({ Quiz: [['question', 'answer'], ...rows] }))
  expect(questions.map(({ answer }) => answer)).toEqual(cases.map(([, , shown]) => shown))
})

test("HLE's layout is private, and its rows with an image are left out and counted", async () => {
  const row = (id, image) => ({
    id,
    question: `Invented question ${id}`,
    image,
    answer: 'B',
    answer_type: 'exactMatch',
    rationale_image: 'data:image/png;base64,AAAA',
    category: 'Math',
  })
  const file = await read(parquet([row('a', ''), row('b', 'data:image/png;base64,AAAA'), row('c', '')]))
  expect(file).toMatchObject({ private: true, leftOut: { images: 1 }, questions: [{ id: 'a' }, { id: 'c' }] })
})

test("FRAMES' layout takes its ids from the unnamed column", async () => {
  const file = await read("\tPrompt\tAnswer\twiki_links\n0\tWho?\tZoë\t['a', 'b']\n1\tWhen?\t1987\t\n")
  expect(file).toMatchObject({ private: false, unusedColumns: ['wiki_links'], questions: [{ id: '0' }, { id: '1' }] })
})

test.each([
  ['question,A,B,C,answer\nWhich?,Iron,Tin,,b', {}],
  ["question,options,answer\nWhich?,\"['A) Iron', 'B) Tin']\",Tin", {}],
  ['{"question": "Which?", "choices": {"text": ["Iron", "Tin"], "label": ["A", "B"]}, "answerKey": "B"}', {}],
  ['{"question": "Which?", "choices": ["Iron", "Tin"], "answer": 1}', { answerIndex: 0 }],
  ['question,option 1,option 2,answer\nWhich?,Iron,Tin,2', { answerIndex: 1 }],
])('choices are read from %j', async (content, options) => {
  const { questions } = await read(content, options)
  expect(questions).toEqual([{ id: '1', question: 'Which?', choices: ['Iron', 'Tin'], answer: 'B' }])
})

const TWO_SHEETS = workbook({ Old: [HEADINGS, ROWS[0]], New: [HEADINGS, ROWS[1]] })

test.each([
  [
    'question,prompt,answer\nWho?,Why?,Zoë',
    /"question" or "prompt".*--question-column/,
    { questionColumn: ['prompt'] },
  ],
  ['question,key\nWho?,Zoë', /No column is called "answer".*"key".*--answer-column/, { answerColumn: 'key' }],
  ['question,answer\nWhat?,\nWho?,Zoë', /"What\?" is missing at line 2.*--skip-incomplete/, { skipIncomplete: true }],
  ['question,answer\nWho?,Zoë\nWhat?', /"What\?" is missing at line 3/, { skipIncomplete: true }],
  [TWO_SHEETS, /"Old", "New".*--sheet/, { sheet: 'new' }],
])('an ambiguous file is refused until an option settles it: %#', async (content, message, options) => {
  await expect(read(content)).rejects.toThrow(message)
  expect((await read(content, options)).questions.map(({ answer }) => answer)).toEqual(['Zoë'])
})

const utf16 = (text) => Buffer.from(text, 'utf16le')

test.each([
  ['windows-1252', Buffer.from(CSV.replace('€', '\x80'), 'latin1')],
  ['macintosh', Buffer.from(CSV.replace('€', '\xdb').replace('ë', '\x91').replace('é', '\x8e'), 'latin1')],
  ['utf-16le', utf16(`\ufeff${lines([HEADINGS, ...ROWS], '\t')}`)],
  ['utf-16be', utf16(CSV).swap16()],
])('%s is refused until --encoding names it', async (encoding, content) => {
  await expect(read(content)).rejects.toThrow(/file: It is not UTF-8 text.*--encoding windows-1252/)
  expect(await read(content, { encoding })).toMatchObject({ questions: CLEAN, warnings: [] })
})

test.each([
  [
    'UTF-16 that is valid UTF-8',
    utf16('question,answer\nWho?,Ada'),
    undefined,
    /line 1 has a NUL.*--encoding utf-16le/,
  ],
  ['UTF-16 under windows-1252', utf16(`\ufeff${CSV}`), 'windows-1252', /NUL/],
  ['UTF-16 in the other byte order', utf16(CSV).swap16(), 'utf-16le', /other byte order/],
  [
    'a last character that is cut short',
    Buffer.from('question,answer\nWho?,Zoë').subarray(0, -1),
    undefined,
    /not UTF-8/,
  ],
])('%s is refused', (_name, content, encoding, message) => expect(read(content, { encoding })).rejects.toThrow(message))

test.each([
  ['question,answer\nWho?,Zoë\nWhen, roughly?,1987', /3 cells on line 3, and 2 headings/],
  ['question,answer,notes\nWho?,Zoë,\nWhen, roughly?,1987,', /4 cells on line 3/],
  ['question,answer\nWho?,Zoë\nTotal, in euros?,5', /3 cells on line 3/],
  ['question,answer\n"Who?,Zoë\nWhen?,1987\n', /starts on line 2 is not closed/],
  ['question\tanswer\n"Salt is by whom?\tZoë\nHow long is 6" in cm?\t15.24\n', /starts on line 2 is not closed/],
  ['question,answer\nWho?,Zoë\n"Who wrote "Salt"?",Ada\n', /starts on line 3 is not closed.*double any quote/],
  ['{"question": "Who?", "answer": "Zoë", "answer": "Ada"}', /Line 1 .* "answer" twice/],
  ['{"question": "Root?",\n"answer": "\\sqrt{2}"}', /Line 2 is not valid JSON: invalid escape/],
  [JSON.stringify(CLEAN).slice(0, -1), /Line 1 is not valid JSON: it ends too early/],
  ['[{"question": "Which?", "answer": ["a" "b"]}]', /comma expected/],
  ['['.repeat(20_000), /nests too deeply/],
  ['question,answer,answer\nWho?,Zoë,Ada', /Rename all but one/],
  ['id,question,answer\n7,Who?,Zoë\n7,When?,1987', /"7" is at both line 2 and line 3/],
  ['Who,Zoë\nWhen,1987', /add a row of headings/],
  ['{"question": "Which?", "choices": ["Iron", "Tin"], "answer": 1}', /--answer-index/],
  [JSONL.replace('"Zoë"}', '"Zoë"'), /[Ll]ine [23] is not valid JSON/],
  [JSON.stringify({ train: CLEAN, test: CLEAN }), /"train", "test"/],
  ['question,answer\n', /no rows/],
  ['', /empty/],
  ['version https://git-lfs.github.com/spec/v1\n', /git lfs pull/],
  [Buffer.from('d0cf11e0a1b11ae1', 'hex'), /\.xls/],
  [parquet(CLEAN).subarray(0, 50), /cut short/],
])('a broken file is refused with its cause: %#', (content, message) => expect(read(content)).rejects.toThrow(message))

test.each([
  ['question;answer\nHalf of five?;2,5\nHow many?;1.234', /"1.234" at line 3 is graded as in English/],
  ['question,answer,notes\n"Who,\nthen?",Zoë\nWhen, roughly?,1987', /"," on line 4 .*"When","roughly\?","1987"/],
  ['question,answer,notes\nHow many?,1,000,', /4 cells on line 2, and 3 headings/],
  ['question,answer,notes\nWho?,Zoë,easy,', /take the "," off the row's end/],
  ['question,answer,\nWhen, roughly?,1987', /"," on line 2 may belong to a value/],
  ['question,answer\nWhen?,04/03/1987', /day and month/],
  ['question,answer\nWho?,Zoë\nWho?,Ada', /line 2 and line 3, with different answers/],
  ['question,answer\nWho?,ZoÃ«', /garbled/],
])('a doubtful value is kept as it is, with a warning: %#', async (content, warning) => {
  expect((await read(content)).warnings).toEqual([expect.stringMatching(warning)])
})
