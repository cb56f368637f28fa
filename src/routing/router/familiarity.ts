// A policy is used only for requests like those on which it showed a gain. These are the two tests of that.
// In each, `tasks` holds the words of every draw of every task in training.
import { quantile, sum } from '../../scoring/statistics.ts'
import { documentFrequency, type Words, withoutNumbers } from './prompt-words.ts'
import { binarySearch } from './vocabulary.ts'

/** A word belongs to a task's template if this share of its draws have it. */
const TEMPLATE_WORD_SHARE = 0.75

/** The share of a template that a request must have, by count and by weight. */
const MATCHING_SHARE = 0.75

/** A request is unfamiliar if its share of known words is a tenth below that of all but 1% of the training prompts. */
const COVERAGE_QUANTILE = 0.01
const COVERAGE_SLACK = 0.9

/** A request needs as close a match among the examples as all but this share of them have in another example. */
const NEIGHBOUR_QUANTILE = 0.05
/** An example keeps its rarest words. One with fewer than the minimum would match too easily, so it counts as that long. */
const EXAMPLE_WORDS = { min: 8, max: 50 }
/** Bounds on what a policy stores, and on the time of a decision. */
const MAX_EXAMPLES = 500
const MAX_TEMPLATES = 1000
const MAX_TEMPLATE_WORDS = 100
const MAX_KNOWN_WORDS = 2 ** 16

/** Recognises a new task of the sort that training had, by how many of its words are known. */
export interface Coverage {
  /** The words that several tasks have. */
  known: Words
  minShare: number
  /** Prompts without ids may be loose variants of a few tasks, so a request must then also resemble one of them. */
  examples?: { prompts: Words[]; minMatch: number }
}

/** Words with their inverse document frequency, so that text which all tasks share does not identify one. */
type Template = [word: number, weight: number][]

/** Recognises a new draw of a task that training had, by the words that the task's draws have in common. */
export interface Templates {
  tasks: Template[]
  /** The words that several draws have. */
  known: Words
  /** How many other words a draw may have. Numbers do not count. */
  maxUnknown: number
}

function repeatedWords(prompts: readonly Words[], frequency: (word: number) => number): Words {
  const repeated = new Set<number>()
  for (const words of prompts) for (const word of words) if (frequency(word) > 1) repeated.add(word)
  const commonest = [...repeated].sort((a, b) => frequency(b) - frequency(a)).slice(0, MAX_KNOWN_WORDS)
  return commonest.sort((a, b) => a - b)
}

function shareOfWords(words: Words, isKnown: (word: number) => boolean): number {
  const counted = withoutNumbers(words)
  return counted.filter(isKnown).length / Math.max(1, counted.length)
}

function matchOf(example: Words, words: ReadonlySet<number>): number {
  return example.filter((word) => words.has(word)).length / Math.max(EXAMPLE_WORDS.min, example.length)
}

/** `tasks` must be in a random order. */
function examplesOf(tasks: readonly (readonly Words[])[], frequency: (word: number) => number): Coverage['examples'] {
  const sample = tasks.slice(0, MAX_EXAMPLES).map(([words = []]) => withoutNumbers(words))
  const prompts = sample.map((words) =>
    words.toSorted((a, b) => frequency(a) - frequency(b)).slice(0, EXAMPLE_WORDS.max),
  )
  const closest = Float64Array.from(sample, (words, own) => {
    const present = new Set(words)
    return Math.max(0, ...prompts.map((example, index) => (index === own ? 0 : matchOf(example, present))))
  })
  return { prompts, minMatch: quantile(closest.sort(), NEIGHBOUR_QUANTILE) ?? 0 }
}

export function coverageOf(tasks: readonly (readonly Words[])[], haveIds = true): Coverage {
  const prompts = tasks.flat()
  const frequency = documentFrequency(tasks.map((draws) => [...new Set(draws.flat())]))
  // Leave one task out: a prompt's word would be known if two other tasks have it.
  const shares = Float64Array.from(prompts, (words) => shareOfWords(words, (word) => frequency(word) > 2))
  const lowShare = quantile(shares.sort(), COVERAGE_QUANTILE) ?? 0
  const examples = haveIds ? undefined : examplesOf(tasks, frequency)
  return { known: repeatedWords(prompts, frequency), minShare: COVERAGE_SLACK * lowShare, examples }
}

export function isCovered({ known, minShare, examples }: Coverage, words: Words): boolean {
  const present = new Set(words)
  if (examples && !examples.prompts.some((example) => matchOf(example, present) >= examples.minMatch)) return false
  return shareOfWords(words, (word) => binarySearch(known, word) >= 0) >= minShare
}

function countUnknown(words: Words, known: Words): number {
  return withoutNumbers(words).filter((word) => binarySearch(known, word) < 0).length
}

function templateWords(draws: readonly Words[]): number[] {
  const counts = new Map<number, number>()
  for (const words of draws) for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1)
  return [...counts].filter(([, count]) => count >= TEMPLATE_WORD_SHARE * draws.length).map(([word]) => word)
}

/** Only a task with several draws gets a template. */
export function templatesOf(tasks: readonly (readonly Words[])[]): Templates {
  const prompts = tasks.flat()
  const frequency = documentFrequency(prompts)
  const varied = tasks
    .filter((draws) => draws.length > 1)
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_TEMPLATES)
  const templates = varied.map(
    (draws): Template =>
      templateWords(draws)
        .sort((a, b) => frequency(a) - frequency(b))
        .slice(0, MAX_TEMPLATE_WORDS)
        .map((word) => [word, Number(Math.log(prompts.length / frequency(word)).toFixed(3))]),
  )
  const known = repeatedWords(varied.flat(), frequency)
  const mostUnknown = varied.flat().reduce((most, words) => Math.max(most, countUnknown(words, known)), 0)
  // The limit is doubled, because a new draw may have more unknown words than any so far.
  return { tasks: templates.filter((template) => template.length > 0), known, maxUnknown: 2 * mostUnknown }
}

export function isKnownTask({ tasks, known, maxUnknown }: Templates, words: Words): boolean {
  if (countUnknown(words, known) > maxUnknown) return false
  const present = new Set(words)
  const weightOf = (part: Template): number => sum(part.map(([, weight]) => weight))
  return tasks.some((template) => {
    const found = template.filter(([word]) => present.has(word))
    return found.length >= MATCHING_SHARE * template.length && weightOf(found) >= MATCHING_SHARE * weightOf(template)
  })
}
