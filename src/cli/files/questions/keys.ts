// Reads the right answers, and refuses those that no reply could match.
import { oneOf, quote } from '../../../core/errors.ts'
import { finalAnswerOf, needsJudge } from '../../../suites/questions/keys.ts'
import { CliError } from '../../output.ts'
import { fieldOf, itemsIn, structureIn, textsIn, withTextObjects } from './cells.ts'
import { isPromptfooHeading, normalizeHeading } from './columns.ts'
import type { Answers, QuestionRow, TableReadOptions } from './table.ts'

const FORMULA_ERROR = /^#(N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!)$/

const SEVERAL_RIGHT_ANSWERS = /^(correct|accepted|acceptable|possible)answers$/

const LATEX = /\\[a-z(]|\$[a-z]/i
const ASKS_FOR_CODE = /\b(digits|code|zeros?)\b/i

/** promptfoo writes an assertion as `name: value`, `name(threshold): value`, or a name such as `is-json` alone. */
const ASSERTION = /^(?!https?:)([a-z][a-z-]*(?=[:(])|(?:not-)?(?:is|contains)-[a-z-]+$)(?:\([\d.]+\))?:? *(.*)$/s

function readAssertion(text: string, heading: string, place: string): Pick<QuestionRow, 'answer' | 'match'> {
  const [, type, value = ''] = text.match(ASSERTION) ?? []
  if (type === 'equals') return { answer: value }
  if (type === 'icontains') return { answer: value, match: 'contains' }
  if (type === undefined || !isPromptfooHeading(heading)) return { answer: text }
  const remedy = 'Only "equals:" and "icontains:" can be imported. Rewrite it as one of them, or remove the row.'
  throw new CliError(`The answer at ${place} is promptfoo's assertion ${quote(type)}. ${remedy}`)
}

/** Under a singular heading, text such as "[1, 2]" is one answer. */
function answersIn(cell: unknown, heading: string): unknown {
  const key = normalizeHeading(heading)
  if (SEVERAL_RIGHT_ANSWERS.test(key)) return itemsIn(cell)
  return key.endsWith('s') && /^\[\s*["']/.test(String(cell)) ? structureIn(cell) : withTextObjects(cell)
}

export function readKeys(cell: unknown, alternativesCell: unknown, heading: string, place: string): Answers {
  const what = `The answer at ${place}`
  const given = answersIn(cell, heading)
  const [first = '', ...others] = new Set(textsIn(given, what).filter(Boolean))
  const { answer: key, match } = /expected/i.test(heading) ? readAssertion(first, heading, place) : { answer: first }
  const answer = FORMULA_ERROR.test(key) ? '' : finalAnswerOf(key)
  const listed = textsIn([fieldOf(given, 'aliases'), itemsIn(alternativesCell)], what)
  const alternatives = [...new Set([...others, ...listed])].filter((other) => other !== '' && other !== answer)
  return { answer, alternatives, match, isList: others.length > 0, isWorked: answer !== key }
}

export function refuseProseKeys(rows: QuestionRow[]): void {
  const [first, ...others] = rows.filter(needsJudge)
  if (!first) return
  const places = others.map(({ place }) => place)
  const also = places.length > 0 ? ` So is that at ${oneOf(places, 3)}.` : ''
  const remedy = 'Name a column of short answers with --answer-column, or say with --judged that a judge will grade.'
  throw new CliError(
    `The answer ${quote(first.answer)} at ${first.place} is too long for a reply to match.${also} ${remedy}`,
  )
}

/** "025" is a code, unless the questions have LaTeX and every answer has up to three digits, as in AIME. */
export function allowUnpadded(rows: QuestionRow[], { warn }: TableReadOptions): QuestionRow[] {
  const isPadded = ({ answer, choices }: QuestionRow): boolean => !choices && /^0\d+$/.test(answer)
  const unpadded = ({ answer }: QuestionRow): string => answer.replace(/^0+(?=\d)/, '')
  const isContest =
    rows.every((row) => (isPadded(row) ? /^\d{3}$/ : /^\d{1,3}\b/).test(row.answer)) &&
    rows.some(({ question }) => LATEX.test(question))
  const example = rows.find((row) => isPadded(row) && (isContest || !ASKS_FOR_CODE.test(row.question)))
  if (!example) return rows
  const outcome = isContest
    ? `As in AIME, such answers were taken for numbers, so ${unpadded(example)} is right too.`
    : `A reply of ${unpadded(example)} will not match it. If such answers are numbers, remove their zeros.`
  warn(`The answer ${quote(example.answer)} at ${example.place} is padded with a leading zero. ${outcome}`)
  if (!isContest) return rows
  return rows.map((row) =>
    isPadded(row) ? { ...row, alternatives: [unpadded(row), ...(row.alternatives ?? [])] } : row,
  )
}
