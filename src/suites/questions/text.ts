// What is the same in any answer's text, however it is typed or decorated.
import { plainLatex } from './math/latex.ts'

const EMOJI = String.raw`[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}✓✗ ]{1,12}`

/** What may surround an answer without being part of it. Each pattern captures the inside. */
const WRAPPERS = [
  /^(.*[^.])[.。]$/s,
  // "5!" and "n!" are factorials.
  /^(.*\p{L}{3})!$/su,
  /^\*{1,3}([^*]+)\*{1,3}$/,
  /^_{1,3}([^_]+)_{1,3}$/,
  /^`+([^`]+)`+$/,
  /^"([^"]+)"$/,
  /^'([^']+)'$/,
  /^[«「]([^«「]+)[»」]$/,
  /^(?:>|#{1,6}|•) (\p{L}.*)$/su,
  new RegExp(String.raw`^${EMOJI}(.*[\p{L}\p{N}].{0,20})$`, 'su'),
  new RegExp(String.raw`^(.*[\p{L}\p{N}][^\p{L}\p{N}]{0,6}?)${EMOJI}$`, 'su'),
]

const MAX_WRAPPERS = 10

/** Longer text is compared as it stands, which keeps the work on any reply small. */
export const MAX_ANSWER_CHARACTERS = 1000

/** The zeros of Arabic, Persian, Devanagari, Bengali and Thai, each of which its other digits follow in Unicode. */
const ZEROS = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50]
const OTHER_DIGITS = /(?![0-9])\p{Nd}/gu

function asciiDigit(digit: string): string {
  const values = ZEROS.map((zero) => digit.charCodeAt(0) - zero)
  return String(values.find((value) => value >= 0 && value <= 9) ?? digit)
}

/** Text with plain punctuation and no invisible characters. Not NFKC, which would turn 10² into 102. */
export function plainTypography(text: string): string {
  return text
    .normalize('NFC')
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'))
    .replace(OTHER_DIGITS, asciiDigit)
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/[‘’]/g, "'")
    .replace(/[“”„]/g, '"')
    .replace(/[‐‑–−]/g, '-')
    .replace(/\r\n?/g, '\n')
    .replace(/[^\S\n]+/g, ' ')
}

function unwrap(text: string, wrappersLeft = MAX_WRAPPERS): string {
  const inner = WRAPPERS.map((wrapper) => text.match(wrapper)?.[1]?.trim()).find(Boolean)
  return inner && wrappersLeft > 0 ? unwrap(inner, wrappersLeft - 1) : text
}

/** An answer on one line, without Markdown, emoji, quotes and LaTeX's markup. It keeps its case. */
export function undecorated(text: string): string {
  const line = plainTypography(text).replace(/\s+/g, ' ').trim()
  if (line.length > MAX_ANSWER_CHARACTERS) return line
  // Between two operands, ** is Python's power.
  const unbolded = line.replace(/(?<![\w)])\*\*|\*\*(?![\w(-])/g, '')
  return unwrap(plainLatex(unwrap(unbolded))) || line
}

/** Undecorated text without its case, a leading "the", or spaces around punctuation. */
export function normalizeText(text: string): string {
  const lowered = undecorated(text).toLowerCase()
  const bare = lowered.replace(/^the (?=\p{L})/u, '').replace(/([_^])\{(\w+)\}/g, '$1$2')
  // "p.m." is "pm", and "U.S." is "US".
  const undotted = bare.replace(/(?<![\p{L}\d])\p{L}(?:\. ?\p{L})+(?![\p{L}\d])\.?/gu, (letters) =>
    letters.replace(/[. ]/g, ''),
  )
  return undotted.replace(/ ?([^\p{L}\p{M}\p{N} ]) ?/gu, '$1')
}

/** A pattern for any of these words, which are patterns themselves and have spaces between them. `_` is a space. */
export function anyOf(words: string): string {
  return `(?:${words.trim().split(/\s+/).join('|').replaceAll('_', ' ')})`
}

/** Finds any of these words as a whole word. `\b` knows only ASCII. */
export function wordPattern(words: string): RegExp {
  return new RegExp(String.raw`(?<!\p{L})${anyOf(words)}(?!\p{L})`, 'iu')
}

/** Words of two letters or more, other than LaTeX's commands. Two Chinese or Japanese characters count as one. */
export function countWords(text: string): number {
  return text.match(/[\u3040-\u30ff\u4e00-\u9fff]{2}|(?<![\\\p{L}])\p{L}{2,}/gu)?.length ?? 0
}
