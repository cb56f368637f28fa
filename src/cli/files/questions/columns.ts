import { oneOf, quote } from '../../../core/errors.ts'
import { CliError } from '../../output.ts'
import { LAYOUTS, type Layout } from './layouts.ts'
import type { TableOptions } from './table.ts'

/** The headings of each part of a question, best first. A later pattern is tried only if no earlier one matches. */
const HEADINGS = {
  question: [
    /^(questions?|prompts?|problem|query|frage|domanda|pregunta|pergunta|vraag)(text|stem)?$/,
    /^(input|q|instruction|task|text|stem)$/,
  ],
  answer: [
    /^(bestanswer|mc1targets)$/,
    /^((correct|expected|final|gold|golden|reference|right|true)?answers?(key|text)?|antwort|risposta(corretta|esatta)?|respuesta|resposta|reponse|antwoord)$/,
    /^(expected(output|\d+)?|target|gold|groundtruth|ideal|(accepted|acceptable|possible)answers|answersspans)$/,
    /^(solution|output|label|reference|response|correct(option|choice)?|targetscores|(answer|correct)(index|idx))$/,
  ],
  passage: [
    /^(\w*passage|context|body|article|paragraph|story|narrative|table|premise|scenario|background|text|contesto|testo|brano)$/,
  ],
  id: [/^(question|task|problem)?id$/, /^(qid|uid|uuid)$/],
  alternatives: [/^(alternatives|(alternative|other|correct|accepted|acceptable)answers|(answer)?aliases)$/],
  choices: [/^((answer|multiple)?(choices|options)|candidates|opzioni|scelte|opciones)$/],
  distractors: [/^((incorrect|wrong)answer|distractor)(\d+|s)$/],
  category: [/^category$/, /^(subject|topic)$/],
}

/** Columns that explain the answer or describe the row, and so belong in no prompt. */
const NOT_FOR_MODELS =
  /answer|solution|rationale|expla|spiegazione|reason|cot|support|fact|note|comment|descri|source|link|url|meta|canary|revis|validat|target|^(exp|ctx[ab]|type)$/

const IMAGE = /^(question)?(images?|img|picture|photo)(url|path|file|base64|\d+)?$/
const CHOICE_NOUN = 'option|choice|(?:mc)?answer|ending|opzione|scelta|risposta|opcion|respuesta|reponse|antwort'
const CHOICE = new RegExp(String.raw`^(?:(?:${CHOICE_NOUN})?([a-z])|(?:${CHOICE_NOUN})(\d\d?))$`)
/** The row numbers that pandas writes, as FRAMES has them. */
const INDEX = /^(unnamed0|indexlevel0)?$/

type Part = keyof typeof HEADINGS

/** Where each part of a question is, by the index of its column. */
export interface Columns {
  layout?: Layout
  passage: number[]
  question: number[]
  answer: number
  id?: number
  alternatives?: number
  /** One column that holds a list, or a column for each choice. Distractors are the wrong choices alone. */
  choices: number[]
  distractors: number[]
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

function layoutOf(columns: string[]): Layout | undefined {
  const keys = new Set(columns.map(normalizeHeading))
  return LAYOUTS.find(({ marks = [], question = [], answer = [], choices = [] }) =>
    [marks, question, answer, choices].flat().every((heading) => keys.has(normalizeHeading(heading))),
  )
}

/** How many of the two required headings, the question's and the answer's, a row holds. */
export function countRequiredHeadings(cells: string[], options: TableOptions): number {
  if (options.rowKind) return options.rowKind.countRequiredHeadings(cells)
  return (['question', 'answer'] as const).filter((part) => hasColumn(cells, part, options)).length
}

function requiredColumn(columns: string[], part: MainPart, named?: string): number {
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

type MainPart = 'id' | 'question' | 'answer'

function statedHeading(columns: string[], part: MainPart, options: TableOptions): string | undefined {
  const layout = layoutOf(columns)
  if (part === 'id') return options.idColumn
  return part === 'answer'
    ? (options.answerColumn ?? layout?.answer)
    : (options.questionColumn ?? layout?.question)?.[0]
}

export function hasColumn(columns: string[], part: MainPart, options: TableOptions): boolean {
  return candidateColumns(columns, part, statedHeading(columns, part, options)).length > 0
}

/** Where a part is, if the file has it. A column that the user names must be there. */
export function findOptionalColumn(columns: string[], part: MainPart, options: TableOptions): number | undefined {
  const named = statedHeading(columns, part, options)
  return named !== undefined || hasColumn(columns, part, options) ? requiredColumn(columns, part, named) : undefined
}

/** The user's options come first, then a published layout, and then the usual headings. */
export function findColumns(columns: string[], options: TableOptions): Columns {
  const layout = layoutOf(columns)
  const { questionColumn = layout?.question ?? [undefined], answerColumn = layout?.answer, idColumn } = options
  const question = questionColumn.map((named) => requiredColumn(columns, 'question', named))
  const answer = requiredColumn(columns, 'answer', answerColumn)
  const others = (part: Part): number[] =>
    candidateColumns(columns, part).filter((index) => index !== answer && !question.includes(index))
  const named = layout?.choices?.flatMap((name) => candidateColumns(columns, 'choices', name))
  const listed = named?.filter((index) => index !== answer) ?? others('choices').slice(0, 1)
  const [alternatives] = others('alternatives')
  return {
    // Whoever names the question's columns has said what the prompt is.
    layout: layout && options.questionColumn ? { ...layout, instruction: undefined } : layout,
    passage: options.questionColumn ? [] : others('passage'),
    question,
    answer,
    id: idColumn !== undefined || others('id').length > 0 ? requiredColumn(columns, 'id', idColumn) : undefined,
    alternatives,
    choices: listed.length > 0 ? listed : choiceColumns(columns),
    // Beside a list of right answers, as in TruthfulQA, wrong ones are examples and not choices.
    distractors: alternatives === undefined && !/answers$/i.test(columns[answer] ?? '') ? others('distractors') : [],
    category: others('category')[0],
    images: indexesOf(columns, (key) => IMAGE.test(key)),
  }
}

export function isAnswerHeading(heading: string): boolean {
  return HEADINGS.answer.some((pattern) => pattern.test(normalizeHeading(heading)))
}

export function mayBePrompt(heading: string): boolean {
  return !NOT_FOR_MODELS.test(normalizeHeading(heading)) && !/image/i.test(heading)
}

/** promptfoo's own columns start with two underscores, and all others are variables of its prompt. */
export function isPromptfooHeading(heading: string): boolean {
  return heading.startsWith('__')
}

export function isIndexHeading(heading: string): boolean {
  return INDEX.test(normalizeHeading(heading))
}

export function usedColumns({ layout, ...parts }: Columns): Set<number> {
  const indexes: (number | undefined)[] = Object.values(parts).flat()
  return new Set(indexes.filter((index) => index !== undefined))
}
