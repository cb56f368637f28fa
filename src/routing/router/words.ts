// Hashes a text's words in one pass and without cutting it up, because every routed request waits for this.
import { FNV_OFFSET, mix } from '../../core/hash.ts'

const STEM_LENGTH = 4

/** Keeps hashes of different kinds apart. */
const KIND = { pair: 1, stem: 2, number: 3 }

/** Letters and digits join their like into one token. A sign is a token by itself. */
const [UNKNOWN, SPACE, LETTER, DIGIT, SIGN] = [0, 1, 2, 3, 4]

const classes = new Uint8Array(2 ** 16)

function classify(character: string): number {
  if (/\s/.test(character)) return SPACE
  // Scripts that are written without spaces are read a character at a time.
  if (/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(character)) return SIGN
  if (/[\p{L}\p{M}]/u.test(character)) return LETTER
  return /\p{N}/u.test(character) ? DIGIT : SIGN
}

function classOf(unit: number): number {
  if (classes[unit] === UNKNOWN) classes[unit] = classify(String.fromCharCode(unit))
  return classes[unit] ?? SIGN
}

/** Words, pairs of words, stems, and the size of each number beside what precedes it. */
export function hashWords(written: string): number[] {
  const text = written.toLowerCase()
  const hashes: number[] = []
  let previous = 0
  let index = 0
  while (index < text.length) {
    const kind = classOf(text.charCodeAt(index))
    if (kind === SPACE) {
      index += 1
      continue
    }
    const start = index
    let word = FNV_OFFSET
    let pair = mix(previous, KIND.pair)
    let stem = 0
    do {
      const unit = text.charCodeAt(index++)
      word = mix(word, unit)
      pair = mix(pair, unit)
      if (index - start === STEM_LENGTH) stem = word
    } while (kind !== SIGN && index < text.length && classOf(text.charCodeAt(index)) === kind)

    hashes.push(word, pair)
    if (kind === DIGIT) hashes.push(mix(mix(previous, KIND.number), index - start))
    else if (index - start > STEM_LENGTH) hashes.push(mix(stem, KIND.stem))
    previous = word
  }
  return hashes
}
