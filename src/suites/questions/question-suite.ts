import type { Grade, Trace } from '../../core/episode-result.ts'
import { quote } from '../../core/errors.ts'
import { groupBy } from '../../core/group-by.ts'
import { diagnosisOf } from '../../scoring/diagnosis-text.ts'
import { conversationOf, DEFAULT_MAX_TURNS, errorResult, repliesIn } from '../environment.ts'
import { SuiteError } from '../errors.ts'
import type { Environment, Judge, Suite, Task } from '../suite.ts'
import { judgeAnswer } from './judge.ts'
import { finalAnswerOf, needsJudge } from './keys.ts'
import { matchAnswer } from './match.ts'
import { promptOf, systemFor } from './prompt.ts'
import type { Question, QuestionSet } from './schema.ts'

/** Raise it with any change that can alter a verdict, so that no evaluation mixes the old rules with the new. */
export const GRADING_VERSION = 2

function environmentOf(question: Question, system = systemFor(question)): Environment {
  return {
    ...conversationOf({ system, prompt: promptOf(question) }),
    tools: [],
    refuse: (problem) => errorResult(problem).content,
    call: ({ name }) => errorResult(`There is no tool ${quote(name)}. Answer in words.`),
    grade: (trace, judge) => gradeReply(question, finalReplyOf(trace), judge),
    scripts: async () => ({ solution: { calls: [], reply: question.answer } }),
  }
}

function splitsOf(questions: Question[]): Suite['splits'] {
  const categories = [...groupBy(questions, ({ category }) => category)]
  const splits = categories.flatMap(([name, members]) => (name ? [[name, members.map(({ id }) => id)]] : []))
  return splits.length > 0 ? Object.fromEntries(splits) : undefined
}

function taskOf(question: Question): Task {
  const task = { id: question.id, prompt: promptOf(question), answer: question.answer }
  return needsJudge(question) ? { ...task, needs: ['judge'] } : task
}

export function questionSuite(id: string, version: string, set: QuestionSet): Suite {
  const { questions, description = '', system } = set
  const byId = new Map(questions.map((question) => [question.id, question]))
  return {
    id,
    version,
    gradingVersion: GRADING_VERSION,
    kind: 'questions',
    description,
    tasks: questions.map(taskOf),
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

/** What a model said before it was stopped is not its answer: "Answer: 12" may be the start of 125. */
function finalReplyOf({ ending, messages }: Trace): string {
  return ending === 'reply' ? (repliesIn(messages).at(-1) ?? '') : ''
}

/** Matches first, and asks the judge only about what matching cannot settle. */
export async function gradeReply(question: Question, reply: string, judge: Judge | undefined): Promise<Grade> {
  const { answer, alternatives } = question
  const { verdict, given, conclusion } = matchAnswer(question, reply)
  const rightAnswers = [answer, ...(alternatives ?? [])]
  const judgeInput = { question: promptOf(question), rightAnswers, response: conclusion }
  const judgement = verdict === 'unsure' && judge ? await judgeAnswer(judge, judgeInput) : undefined
  const passed = judgement?.correct ?? verdict === 'right'

  const answers = { given: given === '' ? null : quote(given), expected: quote(finalAnswerOf(answer)) }
  return {
    passed,
    expected: { answer, alternatives },
    actual: { answer: given, judge: judgement?.judge, reasoning: judgement?.reasoning },
    missing: [],
    unexpected: [],
    untold: [],
    diagnosis: passed
      ? undefined
      : diagnosisOf('wrong_answer', { type: 'wrong_answer', ...answers, judge: judgement?.judge }),
    unjudged: verdict === 'unsure' && !judge,
  }
}
