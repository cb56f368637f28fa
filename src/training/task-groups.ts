// Decides which prompts are draws of one task, so that they are held out together and counted once. Wrongly joining two
// tasks only understates the evidence, while splitting one claims a gain that is not there. So it errs towards joining.

import { yieldPeriodically } from '../core/concurrency.ts'
import { fingerprint } from '../core/hash.ts'
import { seededRandom } from '../core/random.ts'
import { documentFrequency, WORD_SPACE, type Words, withoutNumbers, wordsOf } from '../routing/router/prompt-words.ts'

/** A word is common if more prompts than this share, and than this count, have it. */
const COMMON = { share: 0.2, prompts: 20 }

/**
 * A word is boilerplate, such as an instruction or a worked example, if nearly all prompts have it. A common word may
 * instead identify one of a few tasks, unless the source says that over a hundred different tasks have it.
 */
const BOILERPLATE = { share: 0.9, labelledTasks: 100 }

/** A prompt with no more words than this beside the ignored ones only fills in a form, and is compared whole. */
const MAX_SLOT_WORDS = 6

/** The Jaccard similarity from which two prompts are near-identical, with each kind of word ignored. */
const SIMILARITY = { withoutCommon: 0.4, withoutBoilerplate: 0.6 }

/** Bands of two MinHashes each. A pair with a similarity of 0.4 shares at least one band 98 times in 100. */
const BANDS = 24

/** The least size of a block: in words, and as a share of the prompt's words that other prompts have too. */
const MIN_BLOCK = { words: 4, share: 0.2 }

export interface HashedPrompt {
  /** A number for the task that it is a draw of, if its source names one. */
  label: number | undefined
  /** The fingerprint of its text. */
  text: number
  words: Words
}

type Join = (first: number, second: number) => void

export function hashPrompt(text: string, label?: number): HashedPrompt {
  return { label, text: fingerprint(text), words: wordsOf(text) }
}

/** A union-find over the numbers below `size`. */
function disjointSets(size: number): { find(item: number): number; join: Join } {
  const parents = Int32Array.from({ length: size }, (_, index) => index)
  function find(item: number): number {
    let root = item
    while (parents[root] !== root) {
      parents[root] = parents[parents[root] ?? root] ?? root
      root = parents[root] ?? root
    }
    return root
  }
  function join(first: number, second: number): void {
    parents[find(second)] = find(first)
  }
  return { find, join }
}

function jaccard(first: Words, second: Words): number {
  let [shared, index] = [0, 0]
  for (const word of first) {
    while ((second[index] ?? word) < word) index += 1
    if (second[index] === word) shared += 1
  }
  return shared / (first.length + second.length - shared)
}

function minHash(words: Words, seed: number): number {
  const salt = Math.imul(seed + 1, 0x9e3779b9)
  let least = 2 ** 30
  for (const word of words) {
    const mixed = Math.imul(word ^ salt, 0x85ebca6b)
    least = Math.min(least, Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35) >>> 2)
  }
  return least
}

/** Joins pairs of near-identical prompts, enough of them to connect each group. */
async function joinSimilar(prompts: readonly Words[], similarity: number, join: Join): Promise<void> {
  for (let band = 0; band < BANDS; band++) {
    const latest = new Map<number, number>()
    for (const [index, words] of prompts.entries()) {
      await yieldPeriodically(index, 1 / BANDS)
      const bucket = minHash(words, 2 * band) ^ minHash(words, 2 * band + 1)
      const other = latest.get(bucket)
      if (other !== undefined && jaccard(words, prompts[other] ?? []) >= similarity) join(other, index)
      latest.set(bucket, index)
    }
  }
}

/**
 * Joins prompts that share a block: words that occur in exactly the same prompts. That finds a task's fixed wording
 * however much varies around it. A few words can coincide by chance if few prompts have them, or few lack them, so
 * such a block must be larger.
 */
async function joinByBlocks(prompts: readonly Words[], frequency: (word: number) => number, join: Join): Promise<void> {
  // A word's signature is the sum of a random number for each prompt that has it.
  const signatures = new Int32Array(WORD_SPACE)
  const random = seededRandom(0)
  for (const words of prompts) {
    const key = Math.floor(random() * 2 ** 32)
    for (const word of words) signatures[word] = (signatures[word] ?? 0) + key
  }
  const firstWithBlock = new Map<number | undefined, number>()
  for (const [index, words] of prompts.entries()) {
    await yieldPeriodically(index)
    const repeated = words.filter((word) => frequency(word) > 1)
    for (const [signature, block] of Map.groupBy(repeated, (word) => signatures[word])) {
      if (block.length < Math.max(MIN_BLOCK.words, MIN_BLOCK.share * repeated.length)) continue
      const having = frequency(block[0] ?? 0)
      const evidence = Math.min(having, prompts.length - having) - 1
      if (block.length * evidence < SIMILARITY.withoutCommon * words.length) continue
      if (!firstWithBlock.has(signature)) firstWithBlock.set(signature, index)
      join(firstWithBlock.get(signature) ?? index, index)
    }
  }
}

/** Joins distinct texts that are variants of each other. Numbers are ignored. */
async function joinVariants(prompts: readonly HashedPrompt[], join: Join): Promise<void> {
  const frequency = documentFrequency(prompts.map(({ words }) => words))
  const ignoringAbove = (maxFrequency: number): Words[] =>
    prompts.map(({ words }) => {
      const whole = withoutNumbers(words)
      const rare = whole.filter((word) => frequency(word) <= maxFrequency)
      return rare.length > MAX_SLOT_WORDS ? rare : whole
    })
  const common = Math.max(COMMON.prompts, COMMON.share * prompts.length)
  await joinSimilar(ignoringAbove(common), SIMILARITY.withoutCommon, join)

  const nearlyAll = BOILERPLATE.share * prompts.length
  const haveOwnLabels = new Set(prompts.map(({ label }) => label)).size > nearlyAll
  const boilerplate = haveOwnLabels ? Math.min(BOILERPLATE.labelledTasks, nearlyAll) : nearlyAll
  const withoutBoilerplate = ignoringAbove(Math.max(common, boilerplate))
  await joinSimilar(withoutBoilerplate, SIMILARITY.withoutBoilerplate, join)
  await joinByBlocks(withoutBoilerplate, frequency, join)
}

/** The task of each prompt, numbered from 0 in order of appearance. Prompts with one label or one text are one task. */
export async function groupIntoTasks(prompts: readonly HashedPrompt[]): Promise<number[]> {
  const { find, join } = disjointSets(prompts.length)
  const [byLabel, byText] = [new Map<number, number>(), new Map<number, number>()]
  for (const [index, { label, text }] of prompts.entries()) {
    join(byText.get(text) ?? index, index)
    byText.set(text, index)
    if (label === undefined) continue
    join(byLabel.get(label) ?? index, index)
    byLabel.set(label, index)
  }
  const distinct = [...byText.values()]
  await joinVariants(
    distinct.flatMap((index) => prompts[index] ?? []),
    (first, second) => join(distinct[first] ?? 0, distinct[second] ?? 0),
  )

  const numbers = new Map<number, number>()
  return prompts.map((_, index) => {
    const root = find(index)
    if (!numbers.has(root)) numbers.set(root, numbers.size)
    return numbers.get(root) ?? 0
  })
}
