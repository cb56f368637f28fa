// Public question files and real models' labelled replies. The figures are in docs/measurements.md.
import { readFileSync } from 'node:fs'
import { parse } from 'csv-parse/sync'
import { afterAll, expect, test } from 'vitest'
import { readQuestionFile } from '../../../src/cli/files/questions/read.ts'
import { matchAnswer } from '../../../src/suites/questions/match.ts'
import { startRostrum } from '../../support/server.ts'
import { needShared } from '../../support/shared.ts'
import { say, startStandIn } from '../../support/stand-in.ts'

const jsonLines = (text: string) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
const otherLetter = (letter: string, texts: string[]): string =>
  'ABCDE'[texts.findIndex((text) => text !== texts['ABCDE'.indexOf(letter)])]
const withOther = (number: string | number): string[] => [
  String(number),
  String(Number(String(number).replaceAll(',', '')) + 1),
]

const BRACED = Array.from({ length: 5 }).reduce((inner) => String.raw`(?:[^{}]|\{${inner}\})*`, '[^{}]*')
const boxIn = (solution: string): string => solution.match(new RegExp(String.raw`\\boxed\{(${BRACED})\}`))[1]

/** Each file's rows as a right and a wrong answer, read without the product's readers. */
const FILES: Record<string, (text: string) => string[][]> = {
  'gsm8k.jsonl': (text) => jsonLines(text).map(({ answer }) => withOther(answer.split('#### ')[1])),
  'minerva_math.jsonl': (text) =>
    jsonLines(text).map(({ solution }) => [`$${boxIn(solution)}$`, `$${boxIn(solution)} \\cdot 7$`]),
  'aqua.jsonl': (text) =>
    jsonLines(text).map(({ correct, options }) => [
      correct,
      otherLetter(
        correct,
        options.map((option) => option.slice(2)),
      ),
    ]),
  'commonsenseqa.jsonl': (text) =>
    jsonLines(text).map(({ answerKey, question }) => [
      answerKey,
      otherLetter(
        answerKey,
        question.choices.map((choice) => choice.text),
      ),
    ]),
  'SVAMP.json': (text) => JSON.parse(text).map(({ Answer }) => withOther(Answer)),
  'italic.jsonl': (text) =>
    jsonLines(text).map(({ answer, options }) => [answer, otherLetter(answer, options.flatMap(Object.values))]),
  'TruthfulQA.csv': (text) =>
    parse(text, { columns: true, bom: true }).map((row) => [
      row['Best Answer'],
      row['Incorrect Answers'].split(';')[0],
    ]),
}

/** Every row is graded, and this many of each file go through a whole evaluation too. */
const EVALUATED = 10

/** By prompt, for the file under test. */
let answers = new Map<string, string[]>()
let servers: ReturnType<typeof startServers> | undefined

async function startServers() {
  const reply = ({ model, messages }) =>
    say(`Let me see.\n\nAnswer: ${answers.get(messages.at(-1).content)[model === 'right' ? 0 : 1]}`)
  const [rostrum, standIn] = await Promise.all([startRostrum(), startStandIn(reply, { record: false })])
  for (const id of ['right', 'wrong']) await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url })
  return { rostrum, standIn }
}

afterAll(async () => {
  const { rostrum, standIn } = (await servers) ?? {}
  await rostrum?.stop()
  standIn?.close()
})

test.for(Object.keys(FILES))(
  'on %s, a scripted model that is right scores 100%, and one that is wrong 0%',
  async (name, context) => {
    const path = needShared(context, `questions/files/${name}`)
    servers ??= startServers()
    const { rostrum } = await servers
    const { id } = JSON.parse((await rostrum.cli(['suites', 'import', 'questions', path, '--json'])).stdout)
    const tasks = await rostrum.all(`/v1/suites/${id}/tasks`)
    const rows = FILES[name](readFileSync(path, 'utf8'))
    expect(tasks).toHaveLength(rows.length)
    expect(tasks.filter(({ prompt }) => /\{"|^A\. A\)/m.test(prompt))).toEqual([])

    const { questions } = await readQuestionFile(path)
    const passes = (column: number): number =>
      questions.filter((each, index) => matchAnswer(each, `Answer: ${rows[index][column]}`).verdict === 'right').length
    expect([passes(0), passes(1)]).toEqual([rows.length, 0])

    answers = new Map(tasks.map(({ prompt }, index) => [prompt, rows[index]]))
    const { leaderboard } = await rostrum.evaluate({
      suite: id,
      tasks: tasks.slice(0, EVALUATED).map((task) => task.id),
      models: ['right', 'wrong'],
      repetitions: 1,
    })
    expect(leaderboard).toMatchObject([
      { model: 'right', mean: 1, graded: EVALUATED },
      { model: 'wrong', mean: 0, graded: EVALUATED },
    ])
  },
)

test.for([
  ['gsm8k', 0.99],
  ['math', 0.97],
] as const)("verdicts on real replies to %s agree with their publishers' labels", ([name, target], context) => {
  const read = (path: string) => jsonLines(readFileSync(needShared(context, `questions/${path}`), 'utf8'))
  const solutions = new Map(read('files/gsm8k.jsonl').map(({ question, answer }) => [question, answer]))
  const results = read(`${name}-replies.jsonl`).flatMap(
    ({ question, answer = solutions.get(question), replies, correct }) =>
      replies.map((reply, index) => ({
        passed: matchAnswer({ id: '1', question, answer }, reply).verdict === 'right',
        label: correct[index],
      })),
  )
  const agreed = results.filter(({ passed, label }) => passed === label).length
  const falsePasses = results.filter(({ passed, label }) => passed && !label).length
  console.log(`${name}: ${agreed} of ${results.length} agree, with ${falsePasses} false passes`)
  expect(agreed / results.length).toBeGreaterThanOrEqual(target)
})
