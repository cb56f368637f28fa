import { quote } from '../../core/errors.ts'
import { groupBy } from '../../core/group-by.ts'
import { conversationOf } from '../conversation.ts'
import { SuiteError } from '../problem.ts'
import { DEFAULT_MAX_TURNS } from '../runtime/shape.ts'
import type { Environment, Suite } from '../suite.ts'
import { choicesIn } from './choices.ts'
import { gradeAnswer, promptOf } from './grade.ts'
import type { Question, QuestionSet } from './schema.ts'

const SYSTEM =
  'Answer the question. Reason first if that helps, and end with a line that reads "Answer: " and your answer alone.'

/** Letters are mentioned only beside choices, since a small model otherwise invents one. */
function systemFor({ question, choices = choicesIn(question) }: Question): string {
  return choices.length > 0 ? `${SYSTEM} If the question has lettered choices, give the letter.` : SYSTEM
}

function environmentOf(question: Question, system = systemFor(question)): Environment {
  const refuse = (problem: string): string => JSON.stringify({ error: problem })
  return {
    ...conversationOf({ system, prompt: promptOf(question) }),
    tools: [],
    refuse,
    call: ({ name }) => ({ content: refuse(`There is no tool ${quote(name)}. Answer in words.`), failed: true }),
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
    async open({ task }) {
      const question = byId.get(task)
      if (!question) throw new SuiteError(`The suite ${quote(id)} has no question ${quote(task)}.`)
      return environmentOf(question, system)
    },
  }
}
