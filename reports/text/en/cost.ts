import { formatUsd } from '../../../src/core/money.ts'
import { count, percent, proseList } from '../../components/format.ts'
import { type Html, html } from '../../components/html.ts'
import type { Scored } from './verdict.ts'

const describe = ({ name, score, usd }: Scored): Html =>
  html`${name} (${percent(score)}, ${usd === 0 ? 'free' : formatUsd(usd)})`

export const cost = {
  title: 'Cost against score',
  noCosts: 'No model’s cost is known, so there is nothing to set against the scores.',
  givePrices: html`Give the models a <code>price</code>, and the next evaluation will show which is the best value.`,
  noFrontier: (withoutBaselines: boolean) =>
    `${withoutBaselines ? 'Baselines aside, no' : 'No'} ranked model has both a known cost and a pass, so there is no frontier to draw.`,
  frontierOfOne: (model: Scored) =>
    html`${describe(model)} is alone on the frontier: among ranked models with a known cost, none scores higher, and none that passes anything is cheaper.`,
  frontierOfFew: (models: Scored[]) =>
    html`The frontier, the best score that each price buys, is ${proseList(models.map(describe))}.`,
  frontierOfMany: (models: number, first: Scored, last: Scored) =>
    html`The frontier, the best score that each price buys, runs through ${count(models, 'model')} from ${describe(first)} to ${describe(last)}.`,
  /** With `passingOnly`, some priced model passed nothing, and the claim does not cover it. */
  beaten(models: number, passingOnly: boolean) {
    const others = models === 1 ? 'the one other priced model' : `each of the other ${count(models, 'priced model')}`
    return `For ${others}${passingOnly ? ' with a pass' : ''}, one on the frontier scores at least as well for no more money.`
  },
  blueDots: 'The large blue dots are the frontier: up and to the left is better.',
  logarithmic: 'The cost scale is logarithmic.',
  hollowDots: 'Hollow dots are scripted or unranked.',
  freeMeans: '“Free” counts no hardware or power.',
  unknownLane: 'A model of unknown cost has a lane of its own, and cannot be on the frontier.',
  crowded: 'Where a name has no room, it is in the data below.',
  chartLabel: 'Each model’s score against its cost per run',
  tableLabel: 'Cost and score',
  onFrontier: 'On the frontier',
  dotTip: (model: string, score: number | null, usd: number | null) =>
    `${model}: ${percent(score)}, cost per run ${formatUsd(usd)}`,
  sharedDot: (model: string, others: number) => `${model} & ${others} more`,
}

export const weights = {
  title: 'By your own weights',
  intro: 'A router would rank the models in this order.',
  choice: (model: Html) => html`Its first choice is ${model}.`,
  slidersLabel: 'Weights',
  axes: { outcome: 'Outcome', cost: 'Cost', latency: 'Latency' },
  tableLabel: 'The models in a router’s order',
  latencyPerTurn: 'Latency per turn',
  rule: 'A router takes each model’s score, less its cost and its latency as shares of the highest, each times its weight. With outcome at 1 and cost at 0.2, a model that saves half of the highest cost may score up to 10 points lower.',
  leftOut: (models: Html, _count: number) => html`Left out, as composite or of unknown cost: ${models}.`,
  rankedOnly: 'Models without a rank are left out.',
  command:
    'This command creates that router and trains it on this evaluation, without calling any model. It keeps to this order, except where held-out tasks show that another model suits a request better. If you already have a model called “auto”, it stops and asks for another name:',
  invalidIds: (names: Html, count: number) =>
    html`No command can use these results, because ${names} ${count === 1 ? 'is not a valid model id' : 'are not valid model ids'}. Import them again with ids of letters, digits and <code>_ . : @ + / -</code>, starting with a letter or digit.`,
  registerFirst: 'First register the models under the names that it uses.',
}
