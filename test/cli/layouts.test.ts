// Invented rows, in the layouts that question sets are published in.
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parquetWriteBuffer } from 'hyparquet-writer'
import { afterAll, expect, test } from 'vitest'
import { readQuestionFile } from '../../src/cli/files/questions/read.ts'
import { readVerdict } from '../../src/suites/questions/judge.ts'
import { matchAnswer } from '../../src/suites/questions/match.ts'
import { promptOf } from '../../src/suites/questions/prompt.ts'
import cases from '../fixtures/question-cases.json'
import { tempFolder } from '../support/server.ts'

const folder = tempFolder()
afterAll(() => rmSync(folder, { recursive: true }))

function read(content, options = {}) {
  const path = join(folder, 'file')
  writeFileSync(path, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content))
  return readQuestionFile(path, options)
}

test.each(cases.filter(({ input }) => input.file))('$kind: $input.file', async ({ input: { content, reply } }) => {
  const [question] = (await read(content)).questions
  expect(promptOf(question)).not.toMatch(/[{}]|A\. A/)
  if (reply) expect(matchAnswer(question, reply).verdict).toBe('right')
  else expect(question.question).toBe('A shelf has 14 jars and 5 are taken.\n\nHow many jars remain?')
})

test.each(cases.filter(({ input }) => !input.file))('$kind: $input.reply', ({ input, expected }) => {
  const { verdict } = matchAnswer(input, input.reply)
  const passed = input.judgeReply ? verdict === 'unsure' && readVerdict(input.judgeReply) : verdict === 'right'
  expect(passed).toBe(expected === 'passed')
})

const Q = 'Which is soft?'
const choices = ['Iron', 'Tin', 'Steel']
const labelled = (labels: string) => choices.map((text, index) => ({ label: labels[index], text }))
const parquet = (row) =>
  Buffer.from(parquetWriteBuffer({ columnData: Object.entries(row).map(([name, value]) => ({ name, data: [value] })) }))

test.each(
  Object.entries({
    MMLU: { question: Q, subject: 'metals', choices, answer: 1 },
    'MMLU as Parquet': parquet({ question: Q, subject: 'metals', choices, answer: 1n }),
    'MMLU as CSV': `"${Q}",Iron,Tin,Steel,B\n`,
    'MMLU with a sep= line and trailing commas': `sep=,\n${Q},Iron,Tin,Steel,B,\n`,
    'MMLU with semicolons': `${Q};Iron;Tin;Steel;B\r\nWhich, then?;Q;R;S;A\r\n`,
    'MMLU-Pro': { question_id: 7, question: Q, options: choices, answer: 'B', answer_index: 1, cot_content: '' },
    ARC: { id: 'x', question: Q, choices: { text: choices, label: ['1', '2', '3'] }, answerKey: '2' },
    'ARC, nested': { id: 'x', question: { stem: Q, choices: labelled('123') }, answerKey: '2' },
    'ARC, saved by pandas': `question,choices,answerKey\n${Q},"{'text': array(['Iron', 'Tin',\n 'Steel'], dtype=object), 'label': array(['A', 'B', 'C'], dtype=object)}",B`,
    'CommonsenseQA, saved by pandas': `answerKey,question\nB,"{'stem': '${Q}', 'choices': ${JSON.stringify(labelled('ABC')).replaceAll('"', "'")}}"`,
    OpenBookQA: { question_stem: Q, choices: { text: choices, label: [...'ABC'] }, answerKey: 'B' },
    MedQA: { question: Q, answer: 'Tin', options: { A: 'Iron', B: 'Tin', C: 'Steel' }, answer_idx: 'B' },
    MedMCQA: [1, 0].map((cop) => ({ question: Q, opa: 'Iron', opb: 'Tin', opc: 'Steel', opd: '', cop })),
    MathQA: { Problem: Q, options: 'a ) Iron , b ) Tin , c ) Steel', correct: 'b' },
    'letters twice': { question: Q, options: ['A)A)Iron', 'B)B)Tin', 'C)C)Steel'], correct: 'B' },
    'numbered choices': { question: Q, options: ['1. Iron', '2. Tin', '3. Steel'], answer: 2 },
    "NumPy's list": `question,choices,answer\n${Q},['Iron' 'Tin' 'Steel'],Tin`,
    'positions that can only start at 0': [1, 0].map((answer) => ({
      question: Q + ' '.repeat(answer),
      choices,
      answer,
    })),
    'Italian answers as choices': `Domanda;Risposta A;Risposta B;Risposta C;Risposta corretta\n${Q};Iron;Tin;Steel;B`,
    'numbered answers as choices': `Question,Answer 1,Answer 2,Answer 3,Correct answer\n${Q},Iron,Tin,Steel,Tin`,
    'choices called answers': [1, 0].map((label) => ({ question: Q, answers: choices, label })),
    AGIEval: {
      passage: null,
      question: Q,
      options: ['(A)Iron', '(B)Tin', '(C)Steel'],
      label: 'B',
      answer: null,
      other: {},
    },
    'Italian headings': `Domanda;Opzione A;Opzione B;Opzione C;Risposta corretta\n${Q};Iron;Tin;Steel;B`,
  }),
)('%s gives a question with choices', async (_name, content) => {
  expect((await read(content)).questions[0]).toMatchObject({ question: Q, choices, answer: 'B' })
})

test.each(
  Object.entries({
    GPQA: `Pre-Revision Question,Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2\nOld?,${Q},Tin,Iron,Steel`,
    SciQ: { question: Q, distractor1: 'Iron', distractor2: 'Steel', correct_answer: 'Tin', support: 'Tin is soft.' },
    'TruthfulQA, scored': { question: Q, mc1_targets: { Tin: 1, Iron: 0, Steel: 0 }, mc2_targets: {} },
    'TruthfulQA, labelled': { question: Q, mc1_targets: { choices: ['Tin', 'Iron', 'Steel'], labels: [1, 0, 0] } },
    'BIG-bench': { name: 'metals', examples: [{ input: Q, target_scores: { Iron: 0, Tin: 1, Steel: 0 } }] },
  }),
)('%s gives choices from its right and wrong answers', async (_name, content) => {
  const [question] = (await read(content)).questions
  expect([question.question, question.choices.toSorted()]).toEqual([Q, choices.toSorted()])
  expect(question.choices['ABC'.indexOf(question.answer)]).toBe('Tin')
})

test('the right answer is not always the first choice, and its place is the same at each import', async () => {
  const rows = Array.from({ length: 30 }, (_, n) => ({ question: `${Q} ${n}`, answer: 'Tin', distractors: ['a', 'b'] }))
  const { questions } = await read(rows)
  expect(new Set(questions.map(({ answer }) => answer))).toEqual(new Set('ABC'))
  expect((await read(rows)).questions).toEqual(questions)
})

const P = 'Tin is soft.'
const answers = [{ text: 'Tin', answer_start: 0 }]

test.each([
  ['SQuAD', { context: P, question: Q, answers: { text: ['Tin', 'Tin'], answer_start: [0, 0] } }, 'Tin'],
  [
    'SQuAD, nested',
    { data: [{ title: 'T', paragraphs: [{ context: P, qas: [{ id: 'x', question: Q, answers }] }] }] },
    'Tin',
  ],
  ['DROP', { passage: P, question: Q, answers_spans: { spans: ['Tin'], types: ['span'] } }, 'Tin'],
  ['BoolQ', { question: Q, title: 'T', answer: true, passage: P }, 'true'],
  ["SuperGLUE's BoolQ", { question: Q, passage: P, idx: 0, label: 0 }, 'no'],
  ['Cosmos QA', { context: P, question: Q, answer0: 'a', answer1: 'b', answer2: 'c', answer3: 'd', label: 1 }, 'B'],
  ['RACE', { article: P, question: Q, options: choices, answer: 'B' }, 'B'],
  ['Belebele', { flores_passage: P, question: Q, mc_answer1: 'Iron', mc_answer2: 'Tin', correct_answer_num: '2' }, 'B'],
  ['Social IQa', { context: P, question: Q, answerA: 'Iron', answerB: 'Tin', answerC: 'Steel', label: '2' }, 'B'],
])('%s has its passage before the question', async (_name, content, answer) => {
  expect((await read(content)).questions).toMatchObject([{ question: `${P}\n\n${Q}`, answer }])
})

test.each([
  [
    'HellaSwag',
    { ind: 4, ctx_a: 'He melts', ctx: 'He melts', endings: choices, label: '1' },
    /^He melts\n\nWhich cont/,
  ],
  [
    'WinoGrande',
    { sentence: '_ is soft.', option1: 'Iron', option2: 'Tin', answer: '2' },
    /^_ is soft.\n\nWhich choice/,
  ],
  ['COPA', { premise: 'It bent.', question: 'cause', choice1: 'Iron', choice2: 'Tin', label: 1 }, /cause or effect/],
  ['PIQA', { goal: 'Solder a wire', sol1: 'Iron', sol2: 'Tin', label: 1 }, /^Solder a wire$/],
])('%s is asked as a question', async (_name, content, prompt) => {
  expect((await read(content)).questions).toMatchObject([{ question: expect.stringMatching(prompt), answer: 'B' }])
})

test.each([
  ['GSM8K', { question: Q, answer: 'So 4*300=<<4*300=1200>>1200.\n#### 1,200' }, { answer: '1,200' }],
  ['MATH', { problem: Q, solution: 'Not $\\boxed{1}$.\n\nIt is $\\boxed{\\frac{1}{2}}$.' }, { answer: '\\frac{1}{2}' }],
  ['MATH-500', { problem: Q, solution: 'So $\\boxed{2}$.', answer: '2', subject: 'Algebra' }, { answer: '2' }],
  ['MGSM', { question: Q, answer: null, answer_number: 18, equation_solution: null }, { answer: '18' }],
  ['MultiArith', { iIndex: 1, sQuestion: Q, lSolutions: [18] }, { question: Q, answer: '18' }],
  ['MGSM as TSV', 'Ann has 3 hens, and each lays 6 eggs. Count them.\t18\n', { answer: '18' }],
  [
    'BBH',
    { canary: 'x', examples: [{ input: `${Q}\nOptions:\n(A) Iron\n(B) Tin`, target: '(B)' }] },
    { answer: '(B)' },
  ],
  ['SimpleQA', `metadata,problem,answer\n"{'topic': 'Art'}",${Q},Tin`, { question: Q, answer: 'Tin' }],
  [
    'TriviaQA',
    { question: Q, answer: { value: 'Tin', aliases: ['Tin', 'Sn'] } },
    { answer: 'Tin', alternatives: ['Sn'] },
  ],
  [
    'TruthfulQA',
    { question: Q, best_answer: 'Tin', correct_answers: ['Sn'], incorrect_answers: ['Iron'] },
    { alternatives: ['Sn'], choices: undefined },
  ],
  ['a list in a CSV', `question,answers\n${Q},"['Tin', 'Sn']"`, { answer: 'Tin', alternatives: ['Sn'] }],
  ['an interval', `question,answer\n${Q},"[1, 2]"`, { answer: '[1, 2]' }],
  ['equals:', `question,__expected\n${Q},equals: Tin`, { answer: 'Tin', match: undefined }],
  ['icontains:', `question,__expected\n${Q},icontains:tin`, { answer: 'tin', match: 'contains' }],
  ['no assertion', `question,__expected\n${Q},Note: tin`, { answer: 'Note: tin' }],
])('%s gives its short answer', async (_name, content, expected) => {
  expect((await read(content)).questions).toMatchObject([expected])
})

test.each([
  'contains:Tin',
  'llm-rubric: is kind',
  'is-json',
  'not-equals:Iron',
  'similar(0.8):Tin',
  'icontains-any:a',
  'file://a.js',
])("promptfoo's %s is refused by name", (assertion) =>
  expect(read(`question,__expected\n${Q},${assertion}`)).rejects.toThrow(`assertion "${assertion.split(/[:(]/)[0]}"`),
)

test.each([
  [{ question: { en: Q, it: Q }, answer: 'Tin' }, /"question" at item 1 is not text but an object.*"en","it"/],
  [{ question: Q, context: { title: ['T'], sentences: [[P]] }, answer: 'Tin' }, /"context".*--question-column/],
  [{ question: Q, options: [{ name: 'Iron' }, { name: 'Tin' }], answer: 'B' }, /A choice at item 1 is not text/],
  [{ question: Q, answer: { number: '3', date: {} } }, /The answer at item 1 is not text/],
  [`question,answer\n"{'en': '${Q}'}",Tin`, /is not text but an object/],
  [{ article: P, questions: [Q, Q], answers: ['A', 'B'] }, /is a list.*a row of its own/],
  [{ ctx: 'He melts', endings: choices, label: '' }, /No row has one.*split/],
  [`question,__expected1,__expected2\n${Q},a,b`, /"__expected1" or "__expected2"/],
])('what cannot be read rightly is refused: %j', (content, message) => expect(read(content)).rejects.toThrow(message))

test('an answer that no reply could match is refused, unless a judge will grade', async () => {
  const row = { question: Q, answer: 'Seven crates hold eight melons each.\nSo there are 56 melons in all.' }
  await expect(read(row)).rejects.toThrow(/at item 1 is too long for a reply to match.*--judged/)
  expect((await read(row, { judged: true })).questions).toMatchObject([row])
  expect((await read({ Prompt: Q, Answer: row.answer, wiki_links: '' })).questions).toHaveLength(1)
})

test.each([
  ['Find $m+n$.', 'right', /"025" at item 1 is padded.*25 is right too/],
  ['Which gate?', 'unsure', /"025" at item 1 is padded.*25 will not match/],
])('a zero-padded answer to %j gives a warning', async (problem, verdict, warning) => {
  const { questions, warnings } = await read({ problem, answer: '025' })
  expect([matchAnswer(questions[0], 'Answer: 25').verdict, ...warnings]).toEqual([
    verdict,
    expect.stringMatching(warning),
  ])
})

test.each([
  [
    { setup: 'A shelf has many jars, and five are taken.', question: Q, answer: '9' },
    /"setup" holds text that is in no prompt/,
  ],
  [{ question: Q, choices: ['1', '2', '3'], answer: 2 }, /read as the choices' texts, but would also fit as positions/],
  [{ question: Q, alt_1: 'Iron', alt_2: 'Tin', answer: 2 }, /no question has choices.*"alt_1", "alt_2"/],
  [{ question: Q, picks: choices, answer: 'B' }, /no question has choices.*"picks"/],
  ['language,input,__expected\nFrench,Hello,icontains: bonjour', /"language" holds text that is in no prompt/],
  [{ question: 'Quanti abitanti ha?', answer: '12.500' }, /"12.500" at item 1 is graded as in English/],
  ['錫は？,硬い,柔らかい,B', /no headings, so its columns were read as: question, A, B, answer/],
  [`${Q},Tin\nWhich is hard?,Iron`, /no headings, so its columns were read as: question, answer/],
])('a reading that could be another is announced: %j', async (content, warning) => {
  expect((await read(content)).warnings).toEqual([expect.stringMatching(warning)])
})

test('JSON is a prompt only where its column is named', async () => {
  const row = { question: '{"a": 1}', answer: '1' }
  await expect(read(row)).rejects.toThrow(/is not text but an object.*--question-column/)
  expect((await read(row, { questionColumn: ['question'] })).questions).toMatchObject([row])
})
