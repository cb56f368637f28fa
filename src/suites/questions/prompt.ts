// What a model is sent for a question.
import { choicesIn, listChoices } from './choices.ts'
import type { Question } from './schema.ts'

const SYSTEM =
  'Answer the question. Reason first if that helps, and end with a line that reads "Answer: " and your answer alone.'

/** Letters are mentioned only beside choices, since a small model otherwise invents one. */
export function systemFor({ question, choices = choicesIn(question) }: Question): string {
  return choices.length > 0 ? `${SYSTEM} If the question has lettered choices, give the letter.` : SYSTEM
}

export function promptOf({ question, choices }: Question): string {
  return choices ? `${question}\n\n${listChoices(choices)}` : question
}
