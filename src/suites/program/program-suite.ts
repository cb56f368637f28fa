// The user's own program as a suite. Rostrum holds only its tasks: a runner on the user's machine plays each episode.

import { z } from 'zod'
import { quote } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { PROGRAM_DESCRIPTION } from '../../core/plan.ts'
import { SuiteError } from '../errors.ts'
import { needsJudge } from '../questions/keys.ts'
import { promptOf } from '../questions/prompt.ts'
import { GRADING_VERSION, gradeReply } from '../questions/question-suite.ts'
import { checkQuestions, type Question, questionSchema } from '../questions/schema.ts'
import type { Suite, Task } from '../suite.ts'

/** High enough for a coding agent, and still an end to a loop. */
const MAX_TURNS = 200

const { question, answer, alternatives, choices, match, category } = questionSchema.shape

const taskSchema = z
  .strictObject({
    id: z
      .string()
      .min(1)
      .max(1000)
      .regex(/^[^\0]*$/, 'an environment variable cannot hold a NUL'),
    prompt: question.optional(),
    answer: answer.optional().describe("With one, the program's standard output is graded like a reply to a question."),
    ...{ alternatives, choices, match, category },
    fields: z.record(z.string(), z.unknown()).optional().describe('Given to the program beside `id` and `prompt`.'),
  })
  .meta({ id: 'ProgramTask' })

export type ProgramTask = z.infer<typeof taskSchema>

export const programTasksSchema = z.array(taskSchema).min(1).max(LIMITS.tasksPerEvaluation).superRefine(checkQuestions)

function questionOf({ id, prompt = id, answer = '', alternatives, choices, match }: ProgramTask): Question {
  return { id, question: prompt, answer, alternatives, choices, match }
}

function taskOf(task: ProgramTask): Task {
  const asked = questionOf(task)
  const judged = task.answer !== undefined && needsJudge(asked)
  return {
    id: task.id,
    prompt: task.prompt ? promptOf(asked) : '',
    answer: task.answer,
    ...(judged && { needs: ['judge'] }),
  }
}

export function programSuite(id: string, version: string, tasks: ProgramTask[]): Suite {
  const byId = new Map(tasks.map((task) => [task.id, task]))
  const categories = [...Map.groupBy(tasks, (task) => task.category)]
  const splits = categories.flatMap(([name, members]) => (name ? [[name, members.map((task) => task.id)]] : []))

  function find(task: string): ProgramTask {
    const found = byId.get(task)
    if (!found) throw new SuiteError(`The suite ${quote(id)} has no task ${quote(task)}.`)
    return found
  }

  return {
    id,
    version,
    gradingVersion: tasks.some((task) => task.answer !== undefined) ? GRADING_VERSION : undefined,
    kind: 'program',
    description: PROGRAM_DESCRIPTION,
    tasks: tasks.map(taskOf),
    splits: splits.length > 0 ? Object.fromEntries(splits) : undefined,
    hasVariants: false,
    maxTurns: MAX_TURNS,
    distractors: [],
    async open() {
      throw new SuiteError(`${quote(id)} is a program's suite. Evaluate it with \`rostrum eval --run\`.`)
    },
    program: {
      inputOf(task) {
        const found = find(task)
        return { ...found.fields, id: task, ...(found.prompt && { prompt: promptOf(questionOf(found)) }) }
      },
      async grade(task, stdout, judge) {
        const found = find(task)
        return found.answer === undefined ? undefined : gradeReply(questionOf(found), stdout, judge)
      },
    },
  }
}
