// Decides whether the words after a number are the unit that its question asks for.
import { anyOf, plainTypography, wordPattern } from '../text.ts'
import { plainLatex } from './latex.ts'
import { UNIT_PHRASES, type Unit, unitNamed } from './unit-names.ts'

/** `asked` may be left out of an answer, `different` makes it wrong, and `unknown` is for a judge. */
export type UnitFit = 'asked' | 'different' | 'unknown'

interface Mention extends Unit {
  /** 2 for square metres. */
  power: number
  /** The word before it, which says whether it is asked for ("in metres"), or a rate's divisor ("per hour"). */
  after: string
  /** The unit that it is divided by: the hour of "km per hour". */
  per?: string
}

/** What is asked comes last, and a passage before it may be very long. */
const MAX_QUESTION_CHARACTERS = 3000

const exactly = (words: string): RegExp => new RegExp(`^${anyOf(words)}$`)

const HOW_MANY = 'many quanti quante cuánt[oa]s quant[oa]s combien viele 多少 几'
const COUNTS = exactly(HOW_MANY)
const ASKS_FOR = exactly(`${HOW_MANY} in into to of what which quale che qué quel en em de d`)
const DIVIDES = exactly('per a an each every al all ogni por par pro')
const ENDS_NOUN = exactly('do does did is are was were will would can could should must has have had in on ci sono ha')
const MODIFIES = exactly('square cubic more fewer less total whole full additional extra')
const FILLERS = exactly('in total all altogether overall left remaining old long of the each per a an units? totale')
const POWERS = ['', 'square', 'cubic']

const POWERS_ASKED: [question: RegExp, power: number][] = [
  [wordPattern('area'), 2],
  [wordPattern('volume'), 3],
]

const DIMENSIONS_ASKED: [question: RegExp, dimensions: string[]][] = [
  [wordPattern('how_(?:far|tall|high|wide|deep)'), ['length']],
  [wordPattern('how_long'), ['length', 'time']],
  [wordPattern('how_old age'), ['time']],
]

let segmenter: Intl.Segmenter | undefined

/** Chinese puts no spaces between its words. */
function segmentsOf(text: string): string[] {
  if (text.length === 1 || unitNamed(text)) return [text]
  segmenter ??= new Intl.Segmenter('zh', { granularity: 'word' })
  return Array.from(segmenter.segment(text), ({ segment }) => segment)
}

function wordsOf(text: string): string[] {
  const spelt = UNIT_PHRASES.reduce((rest, [phrase, words]) => rest.replace(phrase, words), text.toLowerCase())
  const words: string[] = spelt.match(/\p{Script=Han}+|[^\P{L}\p{Script=Han}]+|\d+|[%°\p{Sc}]/gu) ?? []
  return words.flatMap((word) => (/\p{Script=Han}/u.test(word) ? segmentsOf(word) : word))
}

/** Enough of a word for its singular and plural to meet, in English and the Romance languages. */
function stemOf(word: string): string {
  return word.length > 3 ? word.replace(/(?:ies|es|[aeioy]s?|s)$/, '') : word
}

function spell(word: string): string {
  return unitNamed(word)?.name ?? stemOf(word)
}

function mentionsIn(words: string[]): Mention[] {
  return words.flatMap((word, index) => {
    const unit = unitNamed(word)
    if (!unit) return []
    const before = words.slice(Math.max(0, index - 3), index)
    const after = before.findLast((earlier) => !MODIFIES.test(earlier)) ?? ''
    // A lone letter is more often a variable, or the end of "Tom's".
    if (/^[a-z]$/.test(word) && !/^(\d*|in|per)$/.test(after)) return []
    const per = DIVIDES.test(words[index + 1] ?? '') ? unitNamed(words[index + 2] ?? '')?.name : undefined
    return { ...unit, after, per, power: Math.max(0, POWERS.indexOf(before.at(-1) ?? '')) + 1 }
  })
}

/** The words that say what is counted: "red apples" in "how many red apples are left". */
function countedIn(words: string[]): string[] {
  const start = words.findLastIndex((word) => COUNTS.test(word)) + 1
  const phrase = start > 0 ? words.slice(start, start + 4) : []
  const end = phrase.findIndex((word) => ENDS_NOUN.test(word))
  return phrase.slice(0, end < 0 ? undefined : end).filter((word) => !MODIFIES.test(word) && !FILLERS.test(word))
}

/** The last question and what follows it, or else the last two sentences. */
function askingPart(question: string): string {
  const sentences = question.split(/(?<=[.?!]) |(?<=。)/)
  const last = sentences.findLastIndex((sentence) => sentence.includes('?'))
  return sentences.slice(last < 0 ? -2 : last).join(' ')
}

function isSameUnit(stated: Mention, asked: Mention): boolean {
  const pair = [stated, asked]
  if (pair.some(({ name }) => name === 'degree') && pair.some(({ dimension }) => dimension === 'temperature'))
    return true
  return stated.name === asked.name && stated.power === asked.power
}

/** "How many miles per day?" may be answered in miles, but a speed "in miles per hour" may not. */
function isSameRate(stated: Mention, asked: Mention): boolean {
  if (asked.per === undefined) return true
  return stated.per === undefined ? COUNTS.test(asked.after) : stated.per === asked.per
}

/** Where the question asks for no unit by name, the answer's must be the only one of its kind that the question uses. */
function isImplied(stated: Mention, mentions: Mention[], asking: string): boolean {
  const used = mentions.filter(({ after }) => !DIVIDES.test(after))
  const alike = used.filter(({ dimension }) => dimension === stated.dimension)
  if (alike.some(({ name }) => name !== stated.name)) return false
  const [, power = 1] = POWERS_ASKED.find(([word]) => word.test(asking)) ?? []
  const isUsedSo = stated.power > 1 && alike.some((mention) => mention.power === stated.power)
  if (stated.dimension === 'length' && stated.power !== power && !isUsedSo) return false
  if (mentions.some((mention) => isSameUnit({ ...stated, power: mention.power }, mention))) return true
  const isAge = stated.name === 'year' && /\b(old|age)\b/i.test(asking)
  return isAge || stated.dimension === 'money' || ['degree', 'pound'].includes(stated.name)
}

/** The unit's words in one spelling. */
export function normalizeUnit(unit: string): string {
  return wordsOf(unit).map(spell).join(' ')
}

/** The measure that a unit's words start with, such as the miles of "miles per hour". */
export function leadingUnit(unit: string): Unit | undefined {
  return unitNamed(wordsOf(unit).find((word) => !MODIFIES.test(word)) ?? '')
}

/** What a question says about units. */
interface Wording {
  question: string
  asking: string
  spellings: Set<string>
  mentions: Mention[]
  /** The units that it asks for by name. */
  asked: Mention[]
  counted: string[]
}

/** A list has a unit for each of its items, and its question is read once for all of them. */
let latestWording: Wording | undefined

function wordingOf(question: string): Wording {
  if (latestWording?.question === question) return latestWording
  const prose = question.replace(/\[asy\][\s\S]{0,5000}?\[\/asy\]/g, '').slice(-MAX_QUESTION_CHARACTERS)
  const text = plainLatex(plainTypography(prose).replaceAll('\n', ' '))
  const asking = askingPart(text)
  const [words, askingWords] = [wordsOf(text), wordsOf(asking)]
  latestWording = {
    question,
    asking,
    spellings: new Set(words.map(spell)),
    mentions: mentionsIn(words),
    asked: mentionsIn(askingWords).filter(({ after }) => ASKS_FOR.test(after)),
    counted: countedIn(askingWords).map(spell),
  }
  return latestWording
}

/** Whether words that all occur in the question are what it asks about, where it names no unit to compare them with. */
function isAskedAbout(words: string[], stated: Mention | undefined, wording: Wording): boolean {
  const { asking, mentions, asked, counted } = wording
  if (counted.length > 0) return words.some((word) => counted.includes(spell(word)))
  const [, dimensions] = DIMENSIONS_ASKED.find(([pattern]) => pattern.test(asking)) ?? []
  if (dimensions && !dimensions.includes(stated?.dimension ?? '')) return false
  if (stated) return isImplied(stated, mentions, asking)
  const asksForMoney = /how much/i.test(asking) && mentions.some(({ dimension }) => dimension === 'money')
  return asked.length === 0 && !asksForMoney
}

export function unitFit(unit: string, question: string): UnitFit {
  const wording = wordingOf(question)
  const words = wordsOf(unit)
  const stated = leadingUnit(unit) && mentionsIn(words)[0]
  const otherWords = words.filter((word) => !FILLERS.test(word) && !MODIFIES.test(word)).slice(stated ? 1 : 0)
  const areKnown = otherWords.every((word) => wording.spellings.has(spell(word)))

  if (stated && wording.asked.length > 0) {
    const alike = wording.asked.filter((asked) => isSameUnit(stated, asked))
    if (alike.length === 0) return 'different'
    return areKnown && alike.some((asked) => isSameRate(stated, asked)) ? 'asked' : 'unknown'
  }
  if (!stated && otherWords.length === 0) return 'asked'
  return areKnown && isAskedAbout(words, stated, wording) ? 'asked' : 'unknown'
}
