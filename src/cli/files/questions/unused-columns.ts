// A prompt that lacks its passage or its choices fails every model, so any sign of one that was left out is reported.
import { oneOf, quote } from '../../../core/errors.ts'
import { choicesIn } from '../../../suites/questions/choices.ts'
import { countWords } from '../../../suites/questions/text.ts'
import { isPromptfooHeading, mayBePrompt, normalizeHeading } from './columns.ts'
import { cellText, type DataTable, type QuestionRow, type TableReadOptions } from './table.ts'

/** A column whose cells have this many words may be a passage. */
const PROSE_WORDS = 6
const SAMPLE_ROWS = 100

/** Headings under which a digit names a choice or a class, and is no quantity. */
const HOLDS_POSITIONS = /label|index|idx|option|choice/

export function warnOfUnusedText(unused: number[], { columns, rows }: DataTable, options: TableReadOptions): void {
  const sample = rows.slice(0, SAMPLE_ROWS)
  const holdsVariables = columns.some(isPromptfooHeading) && options.questionColumn === undefined
  for (const index of unused) {
    const heading = columns[index] ?? ''
    const prose = sample.filter(({ cells }) => countWords(cellText(cells[index])) >= PROSE_WORDS)
    const mayBePassage = mayBePrompt(heading) && 2 * prose.length > sample.length
    if (mayBePassage || (holdsVariables && !isPromptfooHeading(heading))) {
      const remedy = "If models need it, name it and then the question's column, each with --question-column."
      options.warn(`The column ${quote(heading)} holds text that is in no prompt. ${remedy}`)
    }
  }
}

export function warnOfMissingChoices(
  rows: QuestionRow[],
  answerHeading: string,
  unusedHeadings: string[],
  { warn }: TableReadOptions,
): void {
  // Under any heading, digits point at choices if the unused columns form a series, such as sol1 and sol2.
  const stems = unusedHeadings.map((heading) => normalizeHeading(heading).slice(0, -1))
  const mayBePositions = HOLDS_POSITIONS.test(normalizeHeading(answerHeading)) || new Set(stems).size < stems.length
  function lacksChoices({ question, answer, choices = choicesIn(question) }: QuestionRow): boolean {
    return choices.length === 0 && (/^\(?[A-J]\)?$/i.test(answer) || (mayBePositions && /^\d$/.test(answer)))
  }
  if (!rows.every(lacksChoices)) return
  const where = unusedHeadings.length > 0 ? ` They may be among ${oneOf(unusedHeadings.map(quote))}.` : ''
  const remedy = 'Call their column "choices", or their columns A, B, C and so on.'
  warn(`Every answer looks like the name of a choice, but no question has choices.${where} ${remedy}`)
}
