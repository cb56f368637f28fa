// Splits documents into passages for the full-text index, and turns any text into a safe query.

const PASSAGE_LENGTH = 1200
const MAX_TERMS = 64

/** From the best place to cut to the worst. */
const BREAKS = [/\n\s*\n/g, /[.!?]\s|[。！？\n]/g, /\s/g]

/** Scripts without spaces between words. The index would take a whole sentence for one word. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]/gu

const STOP_WORDS = new Set([
  ...'a an and are as at be by did do does for from how in is it of on or'.split(' '),
  ...'the to was were what when where which who why with'.split(' '),
])

function findBreak(window: string): number {
  for (const pattern of BREAKS) {
    const last = [...window.matchAll(pattern)].at(-1)
    if (last && last.index > PASSAGE_LENGTH / 3) return last.index + last[0].length
  }
  return window.isWellFormed() ? window.length : window.length - 1
}

/** Joining the passages gives the text back. */
export function splitPassages(text: string): string[] {
  const passages: string[] = []
  let start = 0
  while (text.length - start > PASSAGE_LENGTH) {
    const end = start + findBreak(text.slice(start, start + PASSAGE_LENGTH))
    passages.push(text.slice(start, end))
    start = end
  }
  return [...passages, text.slice(start)]
}

/** A text as it is indexed: ligatures and wide forms made plain, and each character of an unspaced script a word. */
export function indexable(text: string): string {
  return text.normalize('NFKC').replace(UNSPACED, ' $& ')
}

/** A word, or each two neighbouring characters of a run in an unspaced script. */
function termsOf(word: string): string[] {
  const parts = indexable(word).split(' ').filter(Boolean)
  return parts.length < 2 ? parts : parts.slice(1).map((part, index) => `${parts[index]} ${part}`)
}

/** An FTS5 query for any of a text's words, or '' if it has none. Only quoted words get through, so none is an operator. */
export function matchAnyWord(query: string): string {
  const normalized = query.normalize('NFKC').toLowerCase()
  const words = normalized.match(/[\p{L}\p{N}\p{M}]+/gu) ?? []
  const contentWords = words.filter((word) => !STOP_WORDS.has(word))
  const terms = new Set((contentWords.length > 0 ? contentWords : words).flatMap(termsOf))
  const quoted = [...terms].slice(0, MAX_TERMS).map((term) => `"${term}"`)
  return quoted.join(' OR ')
}
