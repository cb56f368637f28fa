// A prompt as a set of words, for telling which prompts are draws of one task. Stored policies hold these hashes.
import { hashText } from '../../core/hash.ts'

const WORD_BITS = 21
export const WORD_SPACE = 2 ** WORD_BITS

/** Scripts that are written without spaces are read two characters at a time, since one alone says too little. */
const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}'
const TOKEN = new RegExp(`([${UNSPACED}])|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`, 'gu')

/** Distinct hashes in ascending order. A number's hash is odd, and includes the word before it. */
export type Words = readonly number[]

export const withoutNumbers = (words: Words): Words => words.filter((word) => word % 2 === 0)

export function wordsOf(text: string): Words {
  const words = new Set<number>()
  let previous = ''
  for (const [token, unspaced] of text.toLowerCase().matchAll(TOKEN)) {
    const numeric = /^\p{N}+$/u.test(token)
    const hash = Math.imul(hashText(numeric || unspaced ? previous + token : token), 0x9e3779b1) >>> (32 - WORD_BITS)
    words.add(numeric ? hash | 1 : hash & ~1)
    if (!numeric) previous = token
  }
  return [...words].sort((a, b) => a - b)
}

/** Returns a function that gives the number of these prompts that contain a word. */
export function documentFrequency(prompts: readonly Words[]): (word: number) => number {
  const counts = new Uint32Array(WORD_SPACE)
  for (const words of prompts) for (const word of words) counts[word] = (counts[word] ?? 0) + 1
  return (word) => counts[word] ?? 0
}
