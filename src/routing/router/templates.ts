// Recognises a new draw of a task that a policy learnt from, by the words that the task's draws have in common.
import { sum } from '../../scoring/statistics.ts'
import { documentFrequency, isNumber, type Words } from './prompt-words.ts'

/** A word belongs to a task's template if this share of its draws have it. */
const USUAL_SHARE = 0.75

/** The share of a template that a request must have, by count and by weight. */
const MATCHING_SHARE = 0.75

/** Bounds on what a policy stores, and on the time of a decision. */
const MAX_TEMPLATES = 1000
const MAX_TEMPLATE_WORDS = 100
const MAX_KNOWN_WORDS = 2 ** 16

/** Words with their inverse document frequency, so that text which all tasks share does not identify one. */
type Template = [word: number, weight: number][]

export interface Templates {
  tasks: Template[]
  /** The words that several draws have. */
  known: ReadonlySet<number>
  /** How many other words a draw may have. Numbers do not count. */
  maxUnknown: number
}

function unknownIn(words: Words, known: ReadonlySet<number>): number {
  return words.filter((word) => !isNumber(word) && !known.has(word)).length
}

function sharedWords(draws: readonly Words[]): number[] {
  const counts = new Map<number, number>()
  for (const words of draws) for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1)
  return [...counts].filter(([, count]) => count >= USUAL_SHARE * draws.length).map(([word]) => word)
}

/** `tasks` holds the draws of each task. Only a task with several gets a template. */
export function templatesOf(tasks: readonly (readonly Words[])[]): Templates {
  const prompts = tasks.flat()
  const frequency = documentFrequency(prompts)
  const varied = tasks
    .filter((draws) => draws.length > 1)
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_TEMPLATES)
  const templates = varied.map(
    (draws): Template =>
      sharedWords(draws)
        .sort((a, b) => frequency(a) - frequency(b))
        .slice(0, MAX_TEMPLATE_WORDS)
        .map((word) => [word, Number(Math.log(prompts.length / frequency(word)).toFixed(3))]),
  )

  const repeated = new Set<number>()
  for (const words of varied.flat()) for (const word of words) if (frequency(word) > 1) repeated.add(word)
  const known = new Set([...repeated].sort((a, b) => frequency(b) - frequency(a)).slice(0, MAX_KNOWN_WORDS))
  const mostSeen = varied.flat().reduce((most, words) => Math.max(most, unknownIn(words, known)), 0)
  // A new draw may be more unusual than any so far.
  return { tasks: templates.filter((template) => template.length > 0), known, maxUnknown: 2 * mostSeen }
}

function matches(template: Template, words: ReadonlySet<number>): boolean {
  const found = template.filter(([word]) => words.has(word))
  const weightOf = (part: Template): number => sum(part.map(([, weight]) => weight))
  return found.length >= MATCHING_SHARE * template.length && weightOf(found) >= MATCHING_SHARE * weightOf(template)
}

export function isKnownTask({ tasks, known, maxUnknown }: Templates, words: Words): boolean {
  if (unknownIn(words, known) > maxUnknown) return false
  const present = new Set(words)
  return tasks.some((template) => matches(template, present))
}
