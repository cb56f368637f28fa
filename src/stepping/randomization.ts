// Each group may get its own tools and prices, so that a policy learns to read them instead of memorising names.

import { type Call, isOverhead, type Price } from '../core/call.ts'
import { costOf, type Nano, sumCosts } from '../core/money.ts'
import { hashSeed, seededRandom, shuffled } from '../core/random.ts'
import type { Expert } from '../routing/orchestrator/experts.ts'
import type { EpisodeSetup } from './setup.ts'

type Bounds = [lowest: number, highest: number]

/** USD per million input tokens, and how many times that output costs: about the span of list prices. */
const INPUT_RATES: Bounds = [0.05, 5]
const OUTPUT_FACTORS: Bounds = [2, 8]

/** What a group is offered beside the tools that its task needs. */
export interface Randomization {
  experts: Expert[]
  tools: string[]
  /** The suite's distractors that are left out. */
  withheld: string[]
}

/** Cheap experts are then drawn as often as expensive ones. */
function logUniform([lowest, highest]: Bounds, random: () => number): number {
  return lowest * (highest / lowest) ** random()
}

/** Rounded as a description rounds it, so that the price shown is the price charged. */
function drawPrice(random: () => number): Price {
  const input = logUniform(INPUT_RATES, random)
  const output = input * logUniform(OUTPUT_FACTORS, random)
  return { input: Number(input.toPrecision(2)), output: Number(output.toPrecision(2)) }
}

/** At least one expert stays, and aliases are reassigned: otherwise `expert-1` would always be the same model. */
function drawExperts(experts: Expert[], random: () => number): Expert[] {
  const count = 1 + Math.floor(random() * experts.length)
  const kept = shuffled(experts, random).slice(0, count)
  return kept.map((expert, index) => ({ ...expert, alias: `expert-${index + 1}` }))
}

/** The same for every episode with the same task, seed and group. */
export function randomizationFor(setup: EpisodeSetup, distractors: string[]): Randomization {
  const { options, experts, task, seed, group } = setup
  const random = seededRandom(hashSeed(task, seed ?? '', group ?? ''))
  const priced = options.randomPrices ? experts.map((expert) => ({ ...expert, price: drawPrice(random) })) : experts
  if (!options.randomTools) return { experts: priced, tools: options.tools, withheld: [] }
  const someOf = (names: string[]): string[] => names.filter(() => random() < 0.5)
  return { experts: drawExperts(priced, random), tools: someOf(options.tools), withheld: someOf(distractors) }
}

/** The path also tells whose call it was: an expert may be a router, whose calls have other models' ids. */
export const journalPathOf = (name: string, index: number | '' = ''): string => `offered/${name}/${index}`

/** An episode's own cost, with its experts' tokens at the prices that it was shown. */
export function drawnCostOf(calls: readonly Call[], experts: Expert[]): Nano | null {
  const own = calls.filter((call) => call.status === 'ok' && !isOverhead(call))
  return sumCosts(
    own.map(({ path, role, usage, cost }) => {
      const price = experts.find(({ alias }) => path.startsWith(journalPathOf(alias)))?.price
      if (!price || role === 'tool') return cost
      return usage && costOf(usage, price)
    }),
  )
}
