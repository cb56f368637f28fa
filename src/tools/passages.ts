// How documents are cut up for the full-text index, and how any text becomes a safe query of it.

const PASSAGE_LENGTH = 1200
const MAX_TERMS = 64

/** From the best place to cut to the worst. */
const BREAKS = [/\n\s*\n/g, /[.!?]\s|[。！？\n]/g, /\s/g]

/** Scripts that put no spaces between words, of which the index would take a whole sentence for one. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]/gu

const FILLERS = new Set(
  'a an and are as at be by did do does for from how in is it of on or the to was were what when where which who why with'.split(
    ' ',
  ),
)

function cutIn(window: string): number {
  for (const pattern of BREAKS) {
    const last = [...window.matchAll(pattern)].at(-1)
    if (last && last.index > PASSAGE_LENGTH / 3) return last.index + last[0].length
  }
  return window.isWellFormed() ? window.length : window.length - 1
}

/** Passages that, joined, are the text again. */
export function splitPassages(text: string): string[] {
  const passages: string[] = []
  let start = 0
  while (text.length - start > PASSAGE_LENGTH) {
    const end = start + cutIn(text.slice(start, start + PASSAGE_LENGTH))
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
  const words =
    query
      .normalize('NFKC')
      .toLowerCase()
      .match(/[\p{L}\p{N}\p{M}]+/gu) ?? []
  const telling = words.filter((word) => !FILLERS.has(word))
  const terms = new Set((telling.length > 0 ? telling : words).flatMap(termsOf))
  return [...terms]
    .slice(0, MAX_TERMS)
    .map((term) => `"${term}"`)
    .join(' OR ')
}
