import { oneOf, quote } from '../../../core/errors.ts'
import { CliError } from '../../output.ts'
import type { TableOptions } from './table.ts'

/** The headings of each part of a question, best first. A later pattern is tried only if no earlier one matches. */
const HEADINGS = {
  question: [
    /^(questions?|prompts?|problem|query|frage|domanda|pregunta|pergunta|vraag)(text)?$/,
    /^(input|q|instruction|task|text)$/,
  ],
  answer: [
    /^((correct|expected|final|gold|golden|reference|right|true)?answers?(key|text)?|antwort|risposta|respuesta|resposta|reponse|antwoord)$/,
    /^(expected(output)?|target|gold|groundtruth|ideal)$/,
    /^(solution|output|label|reference|response|correct)$/,
  ],
  id: [/^(question|task|problem)?id$/, /^(qid|uid|uuid)$/],
  alternatives: [/^(alternatives|alternativeanswers|(answer)?aliases)$/],
  choices: [/^(answer)?(choices|options)$/],
  category: [/^category$/, /^(subject|topic)$/],
}

const IMAGE = /^(question)?(images?|img|picture|photo)(url|path|file|base64|\d+)?$/
const CHOICE = /^(?:(?:option|choice|answer)?([a-z])|(?:option|choice)(\d\d?))$/
/** The row numbers that pandas writes, as FRAMES has them. */
const INDEX = /^(unnamed0|indexlevel0)?$/

type Part = keyof typeof HEADINGS

/** Where each part of a question is, by the index of its column. */
export interface ColumnLayout {
  question: number[]
  answer: number
  id?: number
  alternatives?: number
  /** One column that holds a list, or a column for each choice. */
  choices: number[]
  category?: number
  images: number[]
}

/** A heading without its case, accents, spacing, punctuation or a remark in brackets. */
export function normalizeHeading(heading: string): string {
  const plain = heading.normalize('NFKD').toLowerCase()
  return plain.replace(/(?<=\S)\s*[([].*[)\]]\W*$/, '').replace(/[^\p{L}\p{N}]/gu, '')
}

function indexesOf(columns: string[], fits: (key: string) => boolean): number[] {
  return columns.flatMap((column, index) => (fits(normalizeHeading(column)) ? [index] : []))
}

function candidateColumns(columns: string[], part: Part, named?: string): number[] {
  if (named !== undefined) {
    const exact = columns.flatMap((column, index) => (column === named ? [index] : []))
    return exact.length > 0 ? exact : indexesOf(columns, (key) => key === normalizeHeading(named))
  }
  const tiers = HEADINGS[part].map((pattern) => indexesOf(columns, (key) => pattern.test(key)))
  // "A" is the answer beside "Q", and a choice beside "B".
  if (part === 'answer' && choiceColumns(columns).length === 0) tiers.push(indexesOf(columns, (key) => key === 'a'))
  return tiers.find((tier) => tier.length > 0) ?? []
}

/** Columns such as A, B, C or option_1, option_2, in that order. */
function choiceColumns(columns: string[]): number[] {
  const labels = columns.map((column) => normalizeHeading(column).match(CHOICE)?.slice(1).find(Boolean))
  const series = [[...'abcdefghijklmnopqrstuvwxyz'], ...[0, 1].map((from) => labels.map((_, n) => String(from + n)))]
  const runs = series.map((wanted) => {
    const found = [...wanted.map((label) => labels.indexOf(label)), -1]
    return found.slice(0, found.indexOf(-1))
  })
  return runs.find((run) => run.length > 1) ?? []
}

/** How many of the two required headings, the question's and the answer's, a row holds. */
export function countRequiredHeadings(cells: string[], options: TableOptions): number {
  const question = candidateColumns(cells, 'question', options.questionColumn?.[0])
  return [question, candidateColumns(cells, 'answer', options.answerColumn)].filter((found) => found.length > 0).length
}

function requiredColumn(columns: string[], part: 'question' | 'answer' | 'id', named?: string): number {
  const [found, ...others] = candidateColumns(columns, part, named)
  if (found === undefined) {
    const lack = named === undefined ? `No column is called ${quote(part)}` : `There is no column ${quote(named)}`
    const known = oneOf(columns.filter(Boolean).map(quote), 20)
    const remedy = `Name the right one with --${part}-column, or add a row of headings if there is none.`
    throw new CliError(`${lack}. The columns are ${known}. ${remedy}`)
  }
  if (others.length === 0) return found
  const names = [found, ...others].map((index) => quote(columns[index]))
  const remedy = new Set(names).size > 1 ? `Choose one with --${part}-column.` : 'Rename all but one.'
  throw new CliError(`The ${part} could be in the column ${names.join(' or ')}. ${remedy}`)
}

export function layoutOf(columns: string[], options: TableOptions): ColumnLayout {
  const { questionColumn = [undefined], answerColumn, idColumn } = options
  const hasIds = idColumn !== undefined || candidateColumns(columns, 'id').length > 0
  const listed = candidateColumns(columns, 'choices').slice(0, 1)
  return {
    question: questionColumn.map((named) => requiredColumn(columns, 'question', named)),
    answer: requiredColumn(columns, 'answer', answerColumn),
    id: hasIds ? requiredColumn(columns, 'id', idColumn) : undefined,
    alternatives: candidateColumns(columns, 'alternatives')[0],
    choices: listed.length > 0 ? listed : choiceColumns(columns),
    category: candidateColumns(columns, 'category')[0],
    images: indexesOf(columns, (key) => IMAGE.test(key)),
  }
}

export function isIndexHeading(heading: string): boolean {
  return INDEX.test(normalizeHeading(heading))
}

export function usedColumns(layout: ColumnLayout): Set<number> {
  const indexes: (number | undefined)[] = Object.values(layout).flat()
  return new Set(indexes.filter((index) => index !== undefined))
}

/** Whether these are HLE's columns, or include the canary column of a benchmark that asks not to be published. */
export function isPrivateLayout(columns: string[]): boolean {
  const keys = new Set(columns.map(normalizeHeading))
  return keys.has('canary') || (keys.has('image') && keys.has('answertype'))
}
