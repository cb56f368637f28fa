// Reads mathematics that has parts: lists, tuples, intervals, sets, matrices, equations and inequalities.
import { wordPattern } from '../text.ts'
import { type Quantity, readQuantity } from './quantity.ts'

export interface Mathematics extends Quantity {
  /** What the answer calls its value: the x of "x = 4". */
  name?: string
}

/** Limits the depth of recursion, and the size of the numbers. */
const MAX_CHARACTERS = 400

/** The solutions to a problem have no order, and other lists may have one. */
const ASKS_FOR_ALL = wordPattern('all solve solutions roots zeros values any_order tutt[ei] risolvi soluzioni radici')
const ASKS_FOR_ORDER = wordPattern('(?<!any_)order(?:ed)? sort(?:ed)? respectively ordine')

const GROUPED_NUMBER = /(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!\d|,\d)/g
const NAME = /^(?:\\?\p{L}[\p{L} \\']*(?:_(?:\w|\{[^{}]*\}))?(?:\([\w, ]+\))?|\((?:\p{L}, ?)+\p{L}\))$/u
const VARIABLE = /(?<![\\\p{L}])(?!π)\p{L}(?!\p{L}{2})/u
const MATRIX = /^(?:\p{L} ?= ?)?\\begin\{[pb]matrix\}(.*)\\end\{[pb]matrix\}$/u
const ENCLOSED = /^(\\?\{|[([])(.*?)(\\?\}|[)\]])$/

/** Splits at separators that are outside all brackets. The separators are at the odd indexes. */
function splitOutside(text: string, separator: RegExp): string[] {
  const parts: string[] = []
  let [depth, start] = [0, 0]
  for (const found of text.matchAll(new RegExp(String.raw`([([{])|([)\]}])|${separator.source}`, 'g'))) {
    const [token, opens, closes] = found
    if (opens) depth++
    else if (closes && --depth < 0) return [text]
    else if (!closes && depth === 0) {
      parts.push(text.slice(start, found.index).trim(), token.trim())
      start = found.index + token.length
    }
  }
  return [...parts, text.slice(start).trim()]
}

function itemsOf(text: string, separator: RegExp): string[] {
  return splitOutside(text, separator).filter((_, index) => index % 2 === 0)
}

function readAll(items: string[], question: string): Mathematics[] | undefined {
  const read = items.map((item) => readItem(item, question))
  return read.every((item) => item !== undefined) ? read : undefined
}

const textsOf = (items: Mathematics[]): string[] => items.map(({ normalized }) => normalized)
const unordered = (items: Mathematics[]): Mathematics => ({ normalized: textsOf(items).sort().join(', ') })

/** Only a single ± is expanded, since nested sets would double the work with each. */
function withBothSigns(item: string): string[] {
  return item.split('±').length === 2 ? ['+', '-'].map((sign) => item.replace('±', sign)) : [item]
}

/** "x = 4", "Area = 12" and "6 * 7 = 42" all give what is on their right. Other equations are their sides, in any order. */
function readEquation(sides: string[], question: string): Mathematics | undefined {
  const [first = ''] = sides
  if (NAME.test(first) || !VARIABLE.test(sides.join(' '))) {
    const value = readItem(sides.at(-1) ?? '', question)
    return value && { ...value, name: /^\p{L}$/u.test(first) ? first.toLowerCase() : undefined }
  }
  const read = readAll(sides, question)
  return read && { normalized: textsOf(read).sort().join(' = ') }
}

/** Its sides and signs alternate. It is turned round if it descends, so that x > 3 is 3 < x. */
function readInequality(parts: string[], question: string): Mathematics | undefined {
  const descends = parts[1] === '>' || parts[1] === '≥'
  const ascending = descends ? parts.toReversed().map((part) => part.replace('>', '<').replace('≥', '≤')) : parts
  const read = ascending.map((part, index) => (index % 2 ? part : readItem(part, question)?.normalized))
  if (read.includes(undefined)) return undefined

  // Bounds on one variable are an interval. An end that is not given is infinite.
  const at = ascending.findIndex((part) => /^\p{L}$/u.test(part))
  const [below, above] = [read.slice(0, at), read.slice(at + 1)]
  const bounds = ascending.filter((_part, index) => index !== at).join(' ')
  const isInterval =
    at >= 0 && below.length <= 2 && above.length <= 2 && !VARIABLE.test(bounds) && !/[=>≥]/.test(bounds)
  if (!isInterval) return { normalized: read.join(' ') }
  const [[low = '-∞', lowSign], [highSign, high = '∞']] = [below, above]
  const normalized = `${lowSign === '≤' ? '[' : '('}${low}, ${high}${highSign === '≤' ? ']' : ')'}`
  return { normalized, name: ascending[at]?.toLowerCase() }
}

function readEnclosed(text: string, question: string): Mathematics | undefined {
  const [, open = '', inside = '', close] = text.match(ENCLOSED) ?? []
  const isSet = open.endsWith('{')
  const items = itemsOf(inside, /[,;]/).flatMap((item) => (isSet ? withBothSigns(item) : item))
  if (items.length < 2) return undefined
  const read = readAll(items, question)
  if (!read) return undefined
  return isSet ? unordered(read) : { normalized: `${open}${textsOf(read).join(', ')}${close}` }
}

/** A column is written as the tuple that it stands for. */
function readMatrix(content: string, question: string): Mathematics | undefined {
  const rows = itemsOf(content, /;/).filter(Boolean)
  const tuples = rows.map((row) => (row.includes('&') ? `(${row.replaceAll('&', ',')})` : row))
  return readEnclosed(`(${tuples.join(',')})`, question)
}

function readItem(text: string, question: string): Mathematics | undefined {
  if (/^[+-]?(?:∞|inf(?:inity)?)$/i.test(text)) return { normalized: text.startsWith('-') ? '-∞' : '∞' }
  if (/^[a-z]$/i.test(text)) return readQuantity(`(${text})`, '')
  if (splitOutside(text, /[<>≤≥]/).length > 1) return readInequality(splitOutside(text, /[=<>≤≥]/), question)
  const sides = itemsOf(text, /[=≈∈]/)
  if (sides.length > 1) return readEquation(sides, question)
  const union = itemsOf(text, /∪| U /)
  if (union.length === 1) return readEnclosed(text, question) ?? readQuantity(text, question)
  const intervals = readAll(union, question)
  return intervals && { normalized: textsOf(intervals).sort().join(' ∪ ') }
}

function readList(text: string, question: string): Mathematics | undefined {
  const isUnordered = ASKS_FOR_ALL.test(question) && !ASKS_FOR_ORDER.test(question)
  // The comma of 1,234 separates nothing, and neither does that of 3,5 unless a list is asked for.
  const ungrouped = /^[([]/.test(text) ? text : text.replace(GROUPED_NUMBER, (number) => number.replaceAll(',', ''))
  const hasDecimalComma = !isUnordered && /^[^,]*\d,\d+(?: ?[\p{L}\p{Sc}%°][^,]*)?$/u.test(ungrouped)
  const separator = hasDecimalComma ? /;/ : /,? (?:and|or) |[,;]/
  const items = readAll(itemsOf(ungrouped, separator).flatMap(withBothSigns), question)
  if (!items || items.length === 1) return items?.[0]

  const names = new Set(items.map(({ name }) => name))
  if (names.size === items.length && !names.has(undefined)) {
    const byName = items.toSorted((one, other) => String(one.name).localeCompare(String(other.name)))
    return { normalized: `(${textsOf(byName).join(', ')})` }
  }
  const isChoice = /±| or /.test(text)
  // "3/4 or 0.75" is one answer in two spellings.
  if (isChoice && new Set(textsOf(items)).size === 1) return items[0]
  return isUnordered || isChoice ? unordered(items) : { normalized: textsOf(items).join(', ') }
}

/** Undecorated text as mathematics, in one form for all its spellings. Undefined if it is something else. */
export function readMathematics(text: string, question: string): Mathematics | undefined {
  if (text.length > MAX_CHARACTERS || /^\(?(?!π)\p{L}\)?$/u.test(text)) return undefined
  const matrix = text.match(MATRIX)?.[1]
  if (matrix) return readMatrix(matrix, question)
  return readList(text.replace(/^(?:[=≈]|approx(?:imately|\.)?|about|exactly|circa) ?/i, ''), question)
}
