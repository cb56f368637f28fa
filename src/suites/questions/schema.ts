import { z } from 'zod'
import { quote } from '../../core/errors.ts'
import { LETTERS, letterOf } from './choices.ts'

const MAX_QUESTIONS = 100_000

const nonBlank = (maxLength: number): z.ZodString =>
  z.string().max(maxLength).regex(/\S/, 'It is blank. Give it some text.')

/** JSON numbers and booleans are taken as they print. Only a string keeps a spelling such as "06". */
function scalar(maxLength: number): z.ZodType<string> {
  return z.preprocess(
    (value) => (['number', 'boolean'].includes(typeof value) ? String(value) : value),
    nonBlank(maxLength),
  )
}

export const questionSchema = z
  .strictObject({
    id: scalar(200).optional().describe('Default: its place in the list, from 1.'),
    question: nonBlank(500_000),
    answer: scalar(20_000).describe('With `choices`, the letter or the text of the right one.'),
    alternatives: z.array(scalar(20_000)).max(1000).optional().describe('Other answers that are right too.'),
    choices: z.array(scalar(20_000)).min(2).max(LETTERS.length).optional().describe('Shown as A, B, C and so on.'),
    match: z
      .enum(['equals', 'contains'])
      .optional()
      .describe("With `contains`, the model's answer need only hold the right one, in any case. Default: `equals`."),
    category: scalar(200).optional().describe('Each category becomes a split.'),
  })
  .meta({ id: 'Question' })

type QuestionInput = z.infer<typeof questionSchema>

export type Question = QuestionInput & { id: string }

export function checkQuestions(questions: Partial<QuestionInput>[], context: z.RefinementCtx): void {
  const indexById = new Map<string, number>()
  for (const [index, question] of questions.entries()) {
    const { id = String(index + 1), answer, choices } = question
    if (indexById.has(id)) {
      const message = `The id ${quote(id)} is also that of the one at [${indexById.get(id)}]. Give each its own.`
      context.addIssue({ code: 'custom', path: [index, 'id'], message })
    }
    indexById.set(id, index)
    if (choices && answer !== undefined && !letterOf(answer, choices)) {
      const message = `${quote(answer)} is none of its choices. Give the right one's letter or its text.`
      context.addIssue({ code: 'custom', path: [index, 'answer'], message })
    }
  }
}

/** The body of `POST /v1/suites` for a question suite, without its id. */
export const questionSuiteFields = {
  questions: z.array(questionSchema).min(1).max(MAX_QUESTIONS).superRefine(checkQuestions),
  description: z.string().max(1000).optional(),
  system: z.string().max(100_000).optional().describe('Replaces the system prompt, which asks for an "Answer:" line.'),
  private: z
    .boolean()
    .optional()
    .describe(
      'Keeps its questions, answers and transcripts out of shared reports. Default: true if its current version is private or it is called `hle`.',
    ),
}

type QuestionSuiteFields = z.infer<z.ZodObject<typeof questionSuiteFields>>

/** A question suite as it is stored. */
export interface QuestionSet extends Omit<QuestionSuiteFields, 'questions'> {
  format: 1
  questions: Question[]
}

export function questionSetOf({ questions, description, system, private: hidden }: QuestionSuiteFields): QuestionSet {
  const named = questions.map(({ id, ...rest }, index) => ({ id: id ?? String(index + 1), ...rest }))
  return { format: 1, description, system, private: hidden || undefined, questions: named }
}
