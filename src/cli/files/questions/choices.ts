// Reads a question's choices, and works out which of them its answer names.
import { quote } from '../../../core/errors.ts'
import { hashSeed, seededRandom, shuffled } from '../../../core/random.ts'
import { choicesIn, LETTERS, letterOf } from '../../../suites/questions/choices.ts'
import { CliError } from '../../output.ts'
import { fieldOf, itemsIn, structureIn, textsIn } from './cells.ts'
import { type Answers, cellText, isPlainObject, type QuestionRow, type TableReadOptions } from './table.ts'

interface Choice {
  text: string
  /** What the file calls it, which its answer may refer to. */
  label?: string
}

/** "A)20", "(a) 20" and "1. 20", but neither "A.D. 20" nor "1.5". */
const LABELLED = /^\(?([a-z]|\d\d?)(?: ?\)|(?<=[a-z])[.:](?![a-z]\.)|[.:] )\s*(\S.*)$/is

/** Choices are shown with letters, so they lose those that they have. AQuA has some twice. */
function withoutLabels(choices: Choice[]): Choice[] {
  const parts = choices.map(({ text }) => text.match(LABELLED) ?? [])
  const isInOrder = ([, label = '']: string[], index: number): boolean =>
    [LETTERS[index], String(index + 1)].includes(label.toUpperCase())
  if (choices.length === 0 || !parts.every(isInOrder)) return choices
  return withoutLabels(parts.map(([, label, text = ''], index) => ({ text, label: choices[index]?.label ?? label })))
}

function choicesOfItem(item: unknown, what: string): Choice[] {
  if (isPlainObject(item) && Object.keys(item).every((key) => /^(?:\p{L}|\d\d?)$/u.test(key))) {
    const given = Object.entries(item).filter(([, text]) => text !== null)
    return given.map(([label, text]) => ({ label, text: textsIn(text, what).join('\n') }))
  }
  const labels = [fieldOf(item, 'label', 'key')].flat().map(cellText)
  return textsIn(item, what).map((text, index) => ({ text, label: labels[index] || undefined }))
}

/** From a cell for each choice, or one cell with a list, `{A: …, B: …}`, `{text: […], label: […]}` or a list of such. */
export function readChoices(cells: unknown[], place: string): Choice[] {
  const items = cells.length === 1 ? itemsIn(cells[0]) : cells
  const choices = items.flatMap((item) => choicesOfItem(item, `A choice at ${place}`))
  const filled = choices.slice(0, choices.findLastIndex(({ text }) => text !== '') + 1)
  // MathQA has all its choices in one text: "a ) 38 , b ) 27".
  const inOneText = filled.length === 1 ? choicesIn(` ${filled[0]?.text.replace(/\b([a-z]) \)/gi, '$1)')}`) : []
  return inOneText.length > 0 ? inOneText.map((text) => ({ text: text.replace(/ ?,$/, '') })) : withoutLabels(filled)
}

/** Right and wrong answers from `{"Oslo": 1, "Bergen": 0}` or `{choices: […], labels: [1, 0]}`. */
export function readScoredChoices(cell: unknown): [right: string[], wrong: string[]] | undefined {
  const value = structureIn(cell)
  if (!isPlainObject(value)) return undefined
  const { choices, labels } = value
  const areParallel = Array.isArray(choices) && Array.isArray(labels)
  const scored = areParallel ? choices.map((text, index) => [text, labels[index]]) : Object.entries(value)
  const scoring = (score: number): string[] =>
    scored.filter(([, given]) => Number.parseFloat(cellText(given)) === score).map(([text]) => cellText(text))
  const [right, wrong] = [scoring(1), scoring(0)]
  return wrong.length > 0 && right.length + wrong.length === scored.length ? [right, wrong] : undefined
}

/** Files that list wrong answers have the right one first. The order depends only on the question, so it is repeatable. */
export function mixChoices(question: string, right: string[], wrong: string[]): Answers {
  const choices = shuffled([...right, ...wrong], seededRandom(hashSeed(question)))
  const [answer = '', ...alternatives] = right.map((text) => LETTERS[choices.indexOf(text)] ?? text)
  return { choices, answer, alternatives, isResolved: true }
}

interface Reading {
  name: string
  letterFor(answer: string, choices: string[]): string | undefined
}

const asPositions = (first: number): Reading => ({
  name: `positions from ${first}`,
  letterFor: (answer, choices) =>
    /^\d+(\.0)?$/.test(answer) ? LETTERS.slice(0, choices.length)[Number(answer) - first] : undefined,
})
const AS_LETTERS: Reading = {
  name: 'letters',
  letterFor: (answer, choices) => LETTERS.slice(0, choices.length).find((letter) => letter === answer.toUpperCase()),
}
const AS_TEXTS: Reading = {
  name: "the choices' texts",
  letterFor: (answer, choices) => LETTERS[choices.indexOf(answer)],
}
const AS_EITHER: Reading = { name: 'letters or texts', letterFor: (answer, choices) => letterOf(answer, choices) }

/** One reading for the whole file, since a "2" or a "B" alone may be a choice's text as well as its position. */
function readingOf(rows: QuestionRow[], usualIndex: number | undefined, options: TableReadOptions): Reading {
  const lettersBy = ({ letterFor }: Reading): (string | undefined)[] =>
    rows.map(({ answer, choices = [] }) => letterFor(answer, choices))
  const fits = (reading: Reading): boolean => !lettersBy(reading).includes(undefined)
  const positions = [0, 1].map(asPositions)
  const usual = positions.filter((_reading, first) => first === usualIndex)
  const fitting = positions.filter(fits)
  const certain = fitting.length === 1 ? fitting : []
  const reading = [AS_LETTERS, ...usual, AS_TEXTS, AS_EITHER, ...certain].find(fits)
  if (!reading) return AS_EITHER

  const differs = (other: Reading): boolean => fits(other) && String(lettersBy(other)) !== String(lettersBy(reading))
  const rival = [AS_TEXTS, ...positions].find(differs)
  const remedy = reading === AS_LETTERS ? '' : ' For positions, say where they start with --answer-index.'
  if (rival) options.warn(`The answers were read as ${reading.name}, but would also fit as ${rival.name}.${remedy}`)
  return reading
}

/** Turns the answer to each question with choices into its letter. */
export function resolveChoices(
  rows: QuestionRow[],
  usualIndex: number | undefined,
  options: TableReadOptions,
): QuestionRow[] {
  const { answerIndex } = options
  const open = rows.filter(({ choices, isResolved }) => choices && !isResolved)
  const reading = answerIndex === undefined ? readingOf(open, usualIndex, options) : asPositions(answerIndex)
  return rows.map((row) => {
    const { choices, place } = row
    if (!choices) return row
    if (choices.length < 2 || choices.length > LETTERS.length || choices.includes('')) {
      const remedy = 'Give 2 to 26, none of them empty, as a JSON list or with "|" between them.'
      throw new CliError(`The choices at ${place} read as ${quote(choices)}. ${remedy}`)
    }
    if (row.isResolved) return row
    const letterFor = (answer: string): string | undefined =>
      reading.letterFor(answer, choices) ??
      (answerIndex !== undefined && /^\d+$/.test(answer) ? undefined : letterOf(answer, choices))
    const answer = letterFor(row.answer)
    if (answer) return { ...row, answer, alternatives: row.alternatives?.map((other) => letterFor(other) ?? other) }
    const remedy = /^\d+$/.test(row.answer)
      ? 'If it is a position, say whether the first choice is 0 or 1 with --answer-index.'
      : "Give the right one's letter or its text."
    throw new CliError(
      `The answer ${quote(row.answer)} at ${place} is none of its choices, ${quote(choices)}. ${remedy}`,
    )
  })
}
