// Tasks of made-up words, with variants, whose outcomes depend on the task and on nothing that its words could tell.
import { hashSeed, seededRandom } from '../../src/core/random.ts'

export const PRICES = { small: { input: 0.1, output: 0.4 }, large: { input: 2.5, output: 10 } }
export const PASS_RATES = { small: 0.45, large: 0.77 }
export const GUESTS = ['Ada', 'Bo', 'Cy', 'Dee', 'Eli', 'Flo', 'Gus', 'Hal']

export function madeUpWords(count: number, ...seed: (string | number)[]): string {
  const random = seededRandom(hashSeed(...seed))
  const letter = (): string => String.fromCharCode(97 + Math.floor(26 * random()))
  return Array.from({ length: count }, () => Array.from({ length: 6 }, letter).join('')).join(' ')
}

export const topicOf = (seed: number, task: number): string => `Please handle ${madeUpWords(8, seed, task)}`

export function drawOf(seed: number, task: number, variant: number): string {
  const random = seededRandom(hashSeed(seed, task, variant))
  return `${topicOf(seed, task)} for ${GUESTS[Math.floor(random() * GUESTS.length)]}, order ${Math.floor(random() * 1e6)}.`
}

/** Whether a model passes the task of this prompt. The large one passes all that the small one does. */
export function passes(model: string, prompt: string): boolean {
  return seededRandom(hashSeed(prompt.split(' for ')[0]))() < PASS_RATES[model]
}

export const range = (length: number, from = 0): number[] => Array.from({ length }, (_, index) => from + index)

export function rowOf(prompt: string, passed = (model: string): boolean => passes(model, prompt)) {
  const outcomes = {
    small: { correct: passed('small'), costUsd: 0.0001 },
    large: { correct: passed('large'), costUsd: 0.0025 },
  }
  return { prompt, outcomes }
}

/** A suite module with these prompts, which the reply "done" passes. With `variants`, each draws a guest and an order. */
export function suiteOf(prompts: string[], { variants = true } = {}): string {
  const variant = `variant: (random) => ({
    prompt: prompt + ' for ' + random.pick(${JSON.stringify(GUESTS)}) + ', order ' + random.int(0, 999999) + '.' })`
  return `export default {
    system: 'Help.',
    state: {},
    tools: { look: { description: 'Looks.', parameters: { type: 'object' }, run: () => 'Found.' } },
    tasks: ${JSON.stringify(prompts)}.map((prompt, index) => ({ id: 't' + index, prompt, solve: () => 'done', ${variants ? variant : ''} })),
  }`
}
