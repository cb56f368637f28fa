// Decides which prompts are draws of one task, so that they are held out together and counted once.

import { yieldPeriodically } from '../core/concurrency.ts'
import { fingerprint } from '../core/hash.ts'
import { documentFrequency, isNumber, type Words, wordsOf } from '../routing/router/prompt-words.ts'

/** A word is boilerplate, such as an instruction or a worked example, if more prompts than both of these have it. */
const BOILERPLATE_SHARE = 0.2
const BOILERPLATE_PROMPTS = 20

/** A prompt with no more words than this beside boilerplate only fills in a form, and is compared whole. */
const MAX_SLOT_WORDS = 6

/** The Jaccard similarity from which two prompts are near-identical. */
const SIMILARITY = 0.4

/** Bands of two MinHashes each. A pair at that similarity shares at least one band 98 times in 100. */
const BANDS = 24

export interface Prompt {
  /** The fingerprint of the task that its source says it is a draw of, if the source says. */
  label: number | undefined
  /** The fingerprint of its text. */
  text: number
  words: Words
}

export function promptOf(text: string, label?: number): Prompt {
  return { label, text: fingerprint(text), words: wordsOf(text) }
}

/** A union-find over the numbers below `size`. */
function disjointSets(size: number): { find(item: number): number; join(first: number, second: number): void } {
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
  let [shared, place] = [0, 0]
  for (const word of first) {
    while ((second[place] ?? word) < word) place += 1
    if (second[place] === word) shared += 1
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

/** The words by which each prompt is compared. Prompts that differ only in their numbers come out alike. */
function comparedWords(prompts: readonly Words[]): Words[] {
  const frequency = documentFrequency(prompts)
  const most = Math.max(BOILERPLATE_PROMPTS, BOILERPLATE_SHARE * prompts.length)
  return prompts.map((words) => {
    const whole = words.filter((word) => !isNumber(word))
    const own = whole.filter((word) => frequency(word) <= most)
    return own.length > MAX_SLOT_WORDS ? own : whole
  })
}

/** Calls `link` for pairs of near-identical prompts, enough of them to connect each group. */
async function linkSimilar(prompts: readonly Words[], link: (first: number, second: number) => void): Promise<void> {
  const compared = comparedWords(prompts)
  for (let band = 0; band < BANDS; band++) {
    const latest = new Map<number, number>()
    for (const [index, words] of compared.entries()) {
      await yieldPeriodically(index, 1 / BANDS)
      const bucket = minHash(words, 2 * band) ^ minHash(words, 2 * band + 1)
      const other = latest.get(bucket)
      if (other !== undefined && jaccard(words, compared[other] ?? []) >= SIMILARITY) link(other, index)
      latest.set(bucket, index)
    }
  }
}

/**
 * The task of each prompt, numbered from 0 in order of appearance. Prompts with one label or one text are one task.
 * So are near-identical ones, except where a label covers several texts: that source has declared its own variants.
 */
export async function groupIntoTasks(prompts: readonly Prompt[]): Promise<number[]> {
  const { find, join } = disjointSets(prompts.length)
  const [byLabel, byText] = [new Map<number, number>(), new Map<number, number>()]
  const declared = new Set<number | undefined>()
  for (const [index, { label, text }] of prompts.entries()) {
    if (!byText.has(text)) byText.set(text, index)
    join(byText.get(text) ?? index, index)
    if (label === undefined) continue
    const first = byLabel.get(label) ?? index
    byLabel.set(label, first)
    join(first, index)
    if (prompts[first]?.text !== text) declared.add(label)
  }

  const undeclared = [...byText.values()].filter((index) => !declared.has(prompts[index]?.label))
  await linkSimilar(
    undeclared.map((index) => prompts[index]?.words ?? []),
    (first, second) => join(undeclared[first] ?? 0, undeclared[second] ?? 0),
  )

  const numbers = new Map<number, number>()
  return prompts.map((_, index) => {
    const root = find(index)
    if (!numbers.has(root)) numbers.set(root, numbers.size)
    return numbers.get(root) ?? 0
  })
}
