// Figures are rounded as in English and then respelled, so that a report has the same digits in every language.

import { toUsd } from '../../../src/core/money.ts'
import { differenceInPoints } from '../../../src/core/rates.ts'
import { type Content, type Html, html, join } from '../../components/html.ts'
import { format as english } from '../en/format.ts'
import type { Catalogue } from '../en/index.ts'

const dates = new Intl.DateTimeFormat('it-IT', { dateStyle: 'long', timeZone: 'UTC' })

/** "1,234.5" becomes "1.234,5". */
export function respell(figure: string | number): string {
  return String(figure).replace(/[.,]/g, (separator) => (separator === '.' ? ',' : '.'))
}

const dollars = (figure: string): string => `${respell(figure.replace('$', ''))}\u00a0$`

export const integer = (value: number): string => respell(english.integer(value))
export const percent = (share: number | null): string => respell(english.percent(share))
export const rate = (share: number | null, digits = 0): string => respell(english.rate(share, digits))
export const signedPoints = (difference: number, digits = 0): string =>
  respell(english.signedPoints(difference, digits))
export const usd = (amount: number | null): string => (amount === null ? 'non noto' : dollars(english.usd(amount)))
export const cost = (nano: number | null): string => usd(toUsd(nano))
export const date = (time: number): string => dates.format(time).replace(/^1 /, '1º ')

export function pValue(p: number): string {
  return `p\u00a0${p < 0.001 ? '' : '=\u00a0'}${respell(english.p(p))}`
}

/** Sets the form that agrees with the number: `agree(2, 'ha', 'hanno')`. */
export function agree(value: number, one: string, many: string): string {
  return value === 1 ? one : many
}

export function count(value: number, one: string, many: string): string {
  return `${integer(value)} ${agree(value, one, many)}`
}

export const tasks = (value: number): string => count(value, 'compito', 'compiti')
export const episodes = (value: number): string => count(value, 'episodio', 'episodi')
export const calls = (value: number): string => count(value, 'chiamata', 'chiamate')
export const repetitions = (value: number): string => count(value, 'ripetizione', 'ripetizioni')

/** A margin that someone chose: "2 punti". */
export function margin(within: number, digits = 4): string {
  const size = differenceInPoints(within, digits)
  return `${respell(size)} ${agree(size, 'punto', 'punti')}`
}

/** The size of a difference between two rates: "3,8 punti". */
export function points(difference: number): string {
  return differenceInPoints(difference, 1) === 0 ? 'meno di 0,1 punti' : margin(difference, 1)
}

/** Each article before a consonant, before "zero" and before a vowel. */
const ARTICLES = {
  il: ['il ', 'lo ', 'l’'],
  al: ['al ', 'allo ', 'all’'],
  dal: ['dal ', 'dallo ', 'dall’'],
  nel: ['nel ', 'nello ', 'nell’'],
  i: ['i ', 'gli ', 'gli '],
}

/** "Uno", "otto", "ottanta", "undici" and "undicimila" start with a vowel. "Mille" and "primo" do not. */
const STARTS_WITH_VOWEL = /^(8|11(?!\d)|1(?![\d.º]))/

/** A figure with the article that its sound takes: "il 50%", "lo 0,5%", "l’83%", "dall’8 aprile". */
export function withArticle(article: keyof typeof ARTICLES, figure: string): string {
  const [plain, beforeZero, beforeVowel] = ARTICLES[article]
  if (figure.startsWith('0')) return `${beforeZero}${figure}`
  return `${STARTS_WITH_VOWEL.test(figure) ? beforeVowel : plain}${figure}`
}

export const thePercent = (share: number | null): string => withArticle('il', percent(share))

const SMALL_NUMBERS = ['Zero', 'Uno', 'Due', 'Tre', 'Quattro', 'Cinque', 'Sei', 'Sette', 'Otto', 'Nove']

/** A number at the start of a sentence. */
export const spellNumber = (value: number): string => SMALL_NUMBERS[value] ?? integer(value)

export function list(items: readonly Content[], max = 4): Html {
  const shown = items.length > max ? [...items.slice(0, max - 1), `altri ${integer(items.length - max + 1)}`] : items
  return shown.length < 2 ? html`${shown}` : html`${join(shown.slice(0, -1), ', ')} e ${shown.at(-1)}`
}

export const format: Catalogue['format'] = {
  integer,
  percent,
  rate,
  scoreRange: (low, high) => respell(english.scoreRange(low, high)),
  signedPoints,
  ratio: (ratio) => respell(english.ratio(ratio)),
  p: (p) => respell(english.p(p)),
  usd,
  cost,
  price: (amount) => dollars(english.price(amount)),
  costTick: (amount) => dollars(english.costTick(amount)),
  duration: (milliseconds) => respell(english.duration(milliseconds)),
  date,
  list,
  between: (low, high) => `da ${low} a ${high}`,
}
