import type { Grade, Trace } from '../../core/episode-result.ts'
import { quote } from '../../core/errors.ts'
import { groupBy } from '../../core/group-by.ts'
import { conversationOf, DEFAULT_MAX_TURNS, errorResult, repliesIn } from '../environment.ts'
import { SuiteError } from '../errors.ts'
import type { Environment, Judge, Suite } from '../suite.ts'
import { choicesIn, listChoices } from './choices.ts'
import { judgeAnswer } from './judge.ts'
import { matchAnswer } from './match.ts'
import type { Question, QuestionSet } from './schema.ts'

const SYSTEM =
  'Answer the question. Reason first if that helps, and end with a line that reads "Answer: " and your answer alone.'

/** Letters are mentioned only beside choices, since a small model otherwise invents one. */
function systemFor({ question, choices = choicesIn(question) }: Question): string {
  return choices.length > 0 ? `${SYSTEM} If the question has lettered choices, give the letter.` : SYSTEM
}

function environmentOf(question: Question, system = systemFor(question)): Environment {
  return {
    ...conversationOf({ system, prompt: promptOf(question) }),
    tools: [],
    refuse: (problem) => errorResult(problem).content,
    call: ({ name }) => errorResult(`There is no tool ${quote(name)}. Answer in words.`),
    grade: (trace, judge) => gradeAnswer(question, trace, judge),
    scripts: async () => ({ solution: { calls: [], reply: question.answer } }),
  }
}

function splitsOf(questions: Question[]): Suite['splits'] {
  const categories = [...groupBy(questions, ({ category }) => category)]
  const splits = categories.flatMap(([name, members]) => (name ? [[name, members.map(({ id }) => id)]] : []))
  return splits.length > 0 ? Object.fromEntries(splits) : undefined
}

export function questionSuite(id: string, version: string, set: QuestionSet): Suite {
  const { questions, description = '', system } = set
  const byId = new Map(questions.map((question) => [question.id, question]))
  return {
    id,
    version,
    kind: 'questions',
    description,
    tasks: questions.map((question) => ({ id: question.id, prompt: promptOf(question), answer: question.answer })),
    splits: splitsOf(questions),
    hasVariants: false,
    maxTurns: DEFAULT_MAX_TURNS,
    distractors: [],
    private: set.private,
    checkHints: { isInstant: true },
    async open({ task }) {
      const question = byId.get(task)
      if (!question) throw new SuiteError(`The suite ${quote(id)} has no question ${quote(task)}.`)
      return environmentOf(question, system)
    },
  }
}

function promptOf({ question, choices }: Question): string {
  return choices ? `${question}\n\n${listChoices(choices)}` : question
}

/** Matches first, and asks the judge only about what matching cannot settle. */
async function gradeAnswer(question: Question, trace: Trace, judge: Judge | undefined): Promise<Grade> {
  const { answer, alternatives } = question
  // What a model said before it was stopped is not its answer: "Answer: 12" may be the start of 125.
  const reply = trace.ending === 'reply' ? (repliesIn(trace.messages).at(-1) ?? '') : ''
  const { verdict, given } = matchAnswer(question, reply)
  const judgeInput = { question: promptOf(question), rightAnswers: [answer, ...(alternatives ?? [])], response: given }
  const judgement = verdict === 'unsure' && judge ? await judgeAnswer(judge, judgeInput) : undefined
  const passed = judgement?.correct ?? verdict === 'right'

  const said = given === '' ? 'gave no answer' : `answered ${quote(given)}`
  const text = `${said}; expected ${quote(answer)}${judgement ? `; judged by ${judgement.judge}` : ''}`
  return {
    passed,
    expected: { answer, alternatives },
    actual: { answer: given, judge: judgement?.judge, reasoning: judgement?.reasoning },
    missing: [],
    unexpected: [],
    untold: [],
    diagnosis: passed ? undefined : { kind: 'wrong_answer', text },
  }
}
