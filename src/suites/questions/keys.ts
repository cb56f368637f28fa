// A question's key is its right answer, as its file gives it.
import { lastStatement } from './reply/labels.ts'
import { answerStatements, boxedStatements, hashStatements } from './reply/statements.ts'
import type { Question } from './schema.ts'
import { countWords } from './text.ts'

const MAX_WORDS = 30
const MAX_WORDS_ON_SEVERAL_LINES = 8
const MAX_CHARACTERS = 400

/** A cheap test that spares most keys the search. */
const MAY_BE_WORKED = /####|\\boxed|\\fbox|[.\n]\s?(?:\w+,? ){0,3}answer(?: is|:)/i

/** The result of a worked solution, which ends in `#### 56`, has a `\boxed{56}` or closes with "The answer is 56". */
export function finalAnswerOf(key: string): string {
  if (!MAY_BE_WORKED.test(key)) return key
  // MATH has a few boxes without braces.
  const text = key.trim().replace(/\\boxed (\w+)/g, '\\boxed{$1}')
  const marked = lastStatement([...hashStatements(text), ...boxedStatements(text)])
  if (marked) return marked.content
  const stated = lastStatement(answerStatements(text, false))
  return stated?.end === text.length ? stated.content.replace(/\.$/, '') : key
}

function isProse(key: string): boolean {
  const maxWords = key.trim().includes('\n') ? MAX_WORDS_ON_SEVERAL_LINES : MAX_WORDS
  return key.length > MAX_CHARACTERS || countWords(key) > maxWords
}

/** Whether no short answer could match any of its keys, so that without a judge every model would fail it. */
export function needsJudge({ answer, alternatives = [], choices }: Omit<Question, 'id'>): boolean {
  return !choices && [answer, ...alternatives].every((key) => isProse(key) && isProse(finalAnswerOf(key)))
}
