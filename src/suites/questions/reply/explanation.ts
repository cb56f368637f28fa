// Separates an answer from the words around it.
import { NO, YES } from '../meaning.ts'
import { countWords, wordPattern } from '../text.ts'
import { CONNECTIVES, DENIALS, OTHER_ANSWERS, REASONS, SECOND_THOUGHTS } from './words.ts'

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

const RETRACTION = new RegExp(String.raw`^[\s$.,;()\\\]*_—-]{0,20}${SECOND_THOUGHTS}(?![\p{sc=Latin}-])`, 'iu')

/** Words that make a number a bound or one of several. */
const VAGUE = wordPattern(
  'or than least most between over under up_to maybe perhaps oppure almeno half twice minus negative root',
)

const NUMBER_IN_SENTENCE =
  /(?<![\p{sc=Latin}\d.,^_{/-])(-?\p{Sc}?\d(?:[\d.,/:]*\d)?)(?![\p{sc=Latin}\d^{-])( ?[%°\p{Sc}]|(?: \p{L}+){0,3})/gu

/** Whether the text after an answer takes it back, or offers another. */
export function isHedged(after: string): boolean {
  const [line = ''] = after.slice(0, 300).split('\n', 1)
  return [after, line.replace(/^ ?\([^()]*\)/, '')].some((text) => RETRACTION.test(text)) || OTHER_ANSWERS.test(line)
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
  return countWords(sentence) >= 2 && !DENIALS.test(sentence) && !VAGUE.test(sentence) && !sentence.includes('?')
}

/** What a sentence alone sets in bold or as a formula: "The capital is **Paris**". */
export function highlightIn(sentence: string): string | undefined {
  const highlights = [...sentence.matchAll(/\*\*([^*]+)\*\*|(?<=\b(?:is|are) )(\$[^$]+\$|\\\(.+?\\\))(?=\.?$)/g)]
  const [only] = highlights
  if (!only || highlights.length > 1) return undefined
  const around = sentence.replace(only[0], '')
  const isSubjectOrEnd = /^ (?:is|are|was|è) /.test(around) || /^\W*$/.test(sentence.slice(only.index + only[0].length))
  const isPartOfPhrase = /\b(?:of|di|de) $/.test(sentence.slice(0, only.index))
  return isSubjectOrEnd && !isPartOfPhrase && isPlainSentence(around) ? (only[1] ?? only[2]) : undefined
}

/** The one number that a sentence adds to those of its question, with the words after it: "She earns $18 a day". */
export function numberIn(sentence: string, question: string): [number: string, nextWords: string] | undefined {
  const plain = sentence.replace(/\*\*|\\[()]|\\(?=[$%])/g, '').replace(/\$([\d.,]+)\$/g, '$1')
  // A number in a formula is not the formula's value.
  if (!isPlainSentence(plain) || /[\\^=+*×√π]/.test(plain)) return undefined
  const digitsOf = (text: string): string[] => text.match(/\d(?:[\d.,]*\d)?/g) ?? []
  const given = new Set(digitsOf(question))
  const found = [...plain.matchAll(NUMBER_IN_SENTENCE)]
  const isNew = ([, number = '']: RegExpExecArray): boolean => !digitsOf(number).every((digits) => given.has(digits))
  const [only, ...others] = found.length > 1 ? found.filter(isNew) : found
  if (!only || others.length > 0) return undefined
  const [, number = '', after = ''] = only
  const [part = ''] = after.match(/^ ?[%°\p{Sc}]|^ (?:hundred|thousand|[mb]illion|trillion|dozen)\b/u) ?? []
  return [number + part, after.slice(part.length).trim()]
}
