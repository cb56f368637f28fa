import type { Grade, Trace } from '../../core/episode-result.ts'
import { quote } from '../../core/errors.ts'
import { repliesIn } from '../conversation.ts'
import type { Judge } from '../suite.ts'
import { listChoices } from './choices.ts'
import { askJudge } from './judge.ts'
import { matchAnswer } from './match.ts'
import type { Question } from './schema.ts'

export function promptOf({ question, choices }: Question): string {
  return choices ? `${question}\n\n${listChoices(choices)}` : question
}

/** Matches first, and asks the judge only about what matching cannot settle. */
export async function gradeAnswer(question: Question, trace: Trace, judge: Judge | undefined): Promise<Grade> {
  const { answer, alternatives } = question
  // What a model said before it was stopped is not its answer: "Answer: 12" may have been on its way to 125.
  const reply = trace.ending === 'reply' ? (repliesIn(trace.messages).at(-1) ?? '') : ''
  const { verdict, given } = matchAnswer(question, reply)
  const asked = { question: promptOf(question), rightAnswers: [answer, ...(alternatives ?? [])], response: given }
  const ruling = verdict === 'unsure' && judge ? await askJudge(judge, asked) : undefined
  const passed = ruling?.correct ?? verdict === 'right'

  const said = given === '' ? 'gave no answer' : `answered ${quote(given)}`
  const text = `${said}; expected ${quote(answer)}${ruling ? `; judged by ${ruling.judge}` : ''}`
  return {
    passed,
    expected: { answer, alternatives },
    actual: { answer: given, judge: ruling?.judge, reasoning: ruling?.reasoning },
    missing: [],
    unexpected: [],
    untold: [],
    diagnosis: passed ? undefined : { kind: 'wrong_answer', text },
  }
}
