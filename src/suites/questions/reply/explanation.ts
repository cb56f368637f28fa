// Separates an answer from the words around it.
import { startsWithMultiplier } from '../math/quantity.ts'
import { NO, YES } from '../meaning.ts'
import { countWords } from '../text.ts'
import {
  CONDITIONS,
  CONNECTIVES,
  CONTRASTS,
  COPULAS,
  DENIALS,
  DETERMINERS,
  OTHER_ANSWERS,
  REASONS,
  SECOND_THOUGHTS,
  VAGUE,
} from './words.ts'

const LEAD_IN = new RegExp(
  `^(?:(?:${CONNECTIVES}|indeed|clearly|simply|actually|definitely|probably|most likely|[Ii]t is|[Ii]t's),? )+`,
  'u',
)

/** The stop after an initial or a title ends no sentence, unless a word that starts sentences follows. */
const ABBREVIATION = String.raw`(?<!\p{L})(?:\p{Lu}|St|Mt|Dr|Mrs?|Ms|Jr|Sr|Prof|Rs|vs|sq|approx|\p{Ll}\.\p{Ll})`

const EXPLANATION_STARTS = [
  new RegExp(String.raw`(?<!${ABBREVIATION}|\\right|\.)\.(?=[*_"]{0,2}\s)|。|(?<=\p{L}{3})!(?= )`, 'u'),
  /\.(?= (?:It|This|That|The|Note|I|He|She|They) )/,
  new RegExp(`,? ${REASONS} |, (?=(?:an?|the) [a-zA-Z]{2})|,? ?因为`, 'u'),
  /—| - (?=(?:\p{L}+,? ){2}\p{L})|[;:] (?=\p{Ll}+ \p{L})/u,
  // A remark in brackets has a word or only arithmetic, unlike the factor in "2 (x + 1)".
  /(?<=[^\s+*/=,∪-]|\*\*) \((?=[^()]*(?<![\\\p{L}])\p{L}{3}|[\d .,+*×/=%$-]+\)\.?$)/u,
  new RegExp(`(?<=^[*_]{0,2}(?:${YES}|${NO})[*_]{0,2})[,;:] `, 'iu'),
  /(?<=^[*$]{0,3}-?[\d.,]{0,20}\d[*$%]{0,3}), (?=(?!or |and )\p{L}{2,} )/u,
]

/** Brackets that hold more of the answer, and no remark: "5 (or 6)", "5 (million)", "2 (3/4)". */
const PART_IN_BRACKETS = / \((or [^()]*|hundreds?|thousands?|[mb]illions?|(?<=(?<![\d.])\d{1,9} \()\d+\/\d+)\)/

const RETRACTION = new RegExp(
  String.raw`^[\s$.,;()\\\]*_—-]{0,20}(?:${CONTRASTS},? )?${SECOND_THOUGHTS}(?![\p{sc=Latin}-])`,
  'iu',
)

/** As in "18, if she keeps none" and "18 (16 if she eats two)". */
const CONDITIONAL = /^[*,]{0,3} \(?(?:[\d.,]+ )?(?:if|unless)\b/

const ENDS_IN_COPULA = new RegExp(String.raw`(?:(?<!\p{L})(?:${COPULAS}|are|was|were)|:)(?: ${DETERMINERS})? ?$`, 'iu')
const STARTS_WITH_COPULA = new RegExp(`^ (?:${COPULAS}|are|was|were) `, 'u')

const NUMBER_IN_SENTENCE =
  /(?<![\p{sc=Latin}\d.,^_{/-])(-?\p{Sc}?\d(?:[\d.,/:]*\d)?)(?![\p{sc=Latin}\d^{-])( ?[%°\p{Sc}]|(?: \p{L}+){0,3})/gu

export function retracts(sentence: string): boolean {
  return RETRACTION.test(sentence)
}

/** Whether the words right after an answer take it back, make it conditional, or offer another. */
export function isHedged(after: string): boolean {
  const [line = ''] = after.slice(0, 300).split('\n', 1)
  const afterRemark = line.replace(/^ ?\([^()]*\)/, '')
  return retracts(after) || retracts(afterRemark) || CONDITIONAL.test(line) || OTHER_ANSWERS.test(line)
}

/** A statement's answer, and the explanation that follows it. */
export function splitExplanation(content: string): [answer: string, explanation: string] {
  const text = content.replace(LEAD_IN, '').replace(PART_IN_BRACKETS, ' $1')
  const starts = EXPLANATION_STARTS.map((pattern) => text.search(pattern)).filter((index) => index > 0)
  const end = Math.min(text.length, ...starts)
  const answer = text.slice(0, end)
  const isBoldOpen = answer.startsWith('**') && !answer.includes('**', 2)
  return [isBoldOpen ? `${answer}**` : answer, text.slice(end)]
}

function isPlainSentence(sentence: string): boolean {
  const isQualified = [DENIALS, CONDITIONS, VAGUE, /\?/].some((words) => words.test(sentence))
  return countWords(sentence) >= 2 && !isQualified
}

/** The bold words or the formula that a sentence equates with something: "The capital is **Paris**". */
export function highlightIn(sentence: string): string | undefined {
  const highlights = [...sentence.matchAll(/\*\*([^*]+)\*\*|(?<=\b(?:is|are) )(\$[^$]+\$|\\\(.+?\\\))(?=\.?$)/g)]
  const [only] = highlights
  if (!only || highlights.length > 1) return undefined
  const [before, after] = [sentence.slice(0, only.index), sentence.slice(only.index + only[0].length)]
  const isSubject = before === '' && STARTS_WITH_COPULA.test(after)
  const isComplement = ENDS_IN_COPULA.test(before) && countWords(after) === 0 && !/\d/.test(after)
  return (isSubject || isComplement) && isPlainSentence(before + after) ? (only[1] ?? only[2]) : undefined
}

/** The numbers in a text, as their digits alone, so that 1,200.00 is like 1200, and 0.25 like 25%. */
export function numeralsIn(text: string): string[] {
  const numerals = text.match(/\d(?:[.,]?\d)*/g) ?? []
  return numerals.map((numeral) => numeral.replace(/^0[.,]0*|\.0+$|[.,]/g, ''))
}

/** The one number that a sentence adds to those of its question, with the words after it: "She earns $18 a day". */
export function numberIn(sentence: string, question: string): [number: string, nextWords: string] | undefined {
  const plain = sentence.replace(/\*\*|\\[()]|\\(?=[$%])/g, '').replace(/\$([\d.,]+)\$/g, '$1')
  // A number in a formula is not the formula's value.
  if (!isPlainSentence(plain) || /[\\^=+*×√π]/.test(plain)) return undefined
  const given = new Set(numeralsIn(question))
  const found = [...plain.matchAll(NUMBER_IN_SENTENCE)]
  const isNew = ([, number = '']: RegExpExecArray): boolean => !numeralsIn(number).every((each) => given.has(each))
  const [only, ...others] = found.length > 1 ? found.filter(isNew) : found
  if (!only || others.length > 0) return undefined
  const [, number = '', after = ''] = only
  const [nextWord = ''] = after.match(/^ ?\S+/) ?? []
  const isPartOfNumber = /[%°\p{Sc}]|dozen/u.test(nextWord) || startsWithMultiplier(nextWord.trim())
  return isPartOfNumber ? [number + nextWord, after.slice(nextWord.length).trim()] : [number, after.trim()]
}
