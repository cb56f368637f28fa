import { formatUsd } from '../../../src/core/money.ts'
import { formatRate, signedPoints } from '../../../src/core/rates.ts'
import type { Comparison } from '../../../src/scoring/paired.ts'
import type { Interval } from '../../../src/scoring/statistics.ts'
import { count, formatInteger, percent, percentRange, pValue, roughly, spellNumber } from '../../components/format.ts'
import { type Html, html } from '../../components/html.ts'
import { points } from './format.ts'

/** A model as a sentence names it, with its score and the cost of one run. */
export interface Scored {
  name: Html
  score: number
  usd: number | null
}

/** How much of what was planned the ranking rests on. */
export interface Basis {
  unit: 'episodes' | 'tasks' | 'variants'
  shared: number
  planned: number
}

export function describeBasis({ unit, shared, planned }: Basis): string {
  const whole = {
    episodes: `each model’s ${formatInteger(planned)} episodes`,
    tasks: `the ${formatInteger(planned)} tasks`,
    variants: `the ${formatInteger(planned)} task variants`,
  }
  return `${formatInteger(shared)} of ${whole[unit]}`
}

function atCost({ usd }: Scored): string {
  if (usd === null) return 'at an unknown cost'
  return usd === 0 ? 'at no cost' : `at ${formatUsd(usd)} a\u00a0run`
}

const rangeOf = ([low, high]: Interval): string =>
  `${signedPoints(low, 1)}\u00a0to\u00a0${signedPoints(high, 1)} points`

const noRankedModel = (withoutBaselines: boolean): string =>
  withoutBaselines ? 'Baselines aside, no ranked model' : 'No ranked model'

export const verdict = {
  title: 'Verdict',
  noSharedPass: (withoutBaselines: boolean) => `${noRankedModel(withoutBaselines)} passed any of the shared tasks.`,
  onlyModelFailed: (model: Html) => html`${model} passed no episode.`,
  noPass: (withoutBaselines: boolean) => `${noRankedModel(withoutBaselines)} passed an episode.`,
  onlyBaselines: 'Only scripted baselines ran, so there is no model to choose yet.',
  tooEarly: 'It is too early to name a best model.',
  noneRanked: (withoutBaselines: boolean) =>
    `${withoutBaselines ? 'Baselines aside, no' : 'No'} model has enough graded episodes to be ranked.`,
  onlyModel: (best: Scored) => html`${best.name} scored ${percent(best.score)}, ${atCost(best)}.`,
  highest: (best: Scored) => html`${best.name} scored highest, ${percent(best.score)}.`,
  highestAtCost: (best: Scored) => html`${best.name} scored highest: ${percent(best.score)}, ${atCost(best)}.`,
  sharedTop: (models: number, score: number) => `${spellNumber(models)} models share the top score, ${percent(score)}.`,
  sharedTopByName: (models: Html, score: number) => html`${models} share the top score, ${percent(score)}.`,
  comesWithin: (cheaper: Scored, gap: number) => html`${cheaper.name} comes within ${points(gap)}, ${atCost(cheaper)}.`,
  cheapest: (model: Scored) => html`The cheapest is ${model.name}, ${atCost(model)}.`,
  cheapestKnown: (model: Scored) => html`The cheapest with a known cost is ${model.name}, ${atCost(model)}.`,

  provisional: 'Provisional:',
  reasons: {
    trainedOnTest: (model: Html) => html`${model} was trained on tasks that it is scored on`,
    running: 'the evaluation is still running',
    endedEarly: 'the evaluation ended early',
    unranked: (models: number) => `${count(models, 'model')} could not be ranked`,
    partial: (basis: Basis) => `it compares models on only ${describeBasis(basis)}`,
    fewTasks: (tasks: number) => `it rests on only ${count(tasks, 'task')}`,
    inseparable: 'the data cannot separate the top models',
  },

  alone: (interval: Interval) =>
    `On more tasks like these, its pass rate would probably lie within ${percentRange(...interval)} (a 95% interval). There is no other ranked model to compare it with.`,
  theBest: 'The best.',
  bestPassed({ name, score, usd }: Scored, interval: Interval, sharedOnly: 'tasks' | 'repetitions' | null) {
    const where = sharedOnly && ` on the shared ${sharedOnly}`
    const cost = usd ? `, and a run over all tasks cost ${formatUsd(usd)}` : ''
    return html`${name} passed ${percent(score)} of its episodes${where}, with a 95% interval of ${percentRange(...interval)}${cost}.`
  },
  eachScored: (models: Html, score: number) => html`${models} each scored ${percent(score)}.`,
  noneNear: 'No other model comes within five points.',
  noneNearPriced: 'No model within five points of the top has a known cost, so none can be called the cheapest.',
  unknownCost: (models: Html) => html`The cost of ${models} is unknown.`,
  unknownCostMayBeLower: (models: Html) => html`The cost of ${models} is unknown, and may be lower.`,
  /** `share` is of the best model's cost, where both cost something. */
  cheapestNear(model: Scored, share: number | null) {
    const saving =
      share !== null && `, which is ${share < 0.01 ? 'under 1' : formatRate(share)}% of what the best costs`
    return html`The cheapest within five points is ${model.name}: ${percent(model.score)} ${atCost(model)}${saving}.`
  },
  sameCost: 'Those within five points of the top all cost the same.',
  costsOfLeaders: (low: Scored, high: Scored) =>
    html`Among them, a run over all tasks costs from ${formatUsd(low.usd)} (${low.name}) to ${formatUsd(high.usd)} (${high.name}).`,
  costsNearTop: (low: Scored, high: Scored) =>
    html`Within five points of the top, a run over all tasks costs from ${formatUsd(low.usd)} (${low.name}) to ${formatUsd(high.usd)} (${high.name}).`,

  leadHolds: (best: Html, rival: Html, { difference, wins, losses, interval, p }: Comparison) =>
    html`<strong>The lead holds up.</strong> ${best} is ${points(difference)} ahead of ${rival}: better on ${count(wins, 'task')} and worse on ${formatInteger(losses)} (paired 95% interval ${rangeOf(interval)}, ${pValue(p)}).`,
  tooFewTasks: 'Too few tasks to tell.',
  tooClose: 'Too close to call.',
  uncertainLead: (best: Html, rival: Html, { difference, tasks, interval }: Comparison) =>
    html`${best} is ${points(difference)} ahead of ${rival}, but on ${count(tasks, 'task')} the true difference could be anywhere from ${rangeOf(interval)}.`,
  uncertainTie: (best: Html, rival: Html, { tasks, interval }: Comparison) =>
    html`${best} and ${rival} are level, but on ${count(tasks, 'task')} the true difference could be anywhere from ${rangeOf(interval)}.`,
  showsNeither: 'That shows neither that they differ nor that they are equal.',
  tasksNeeded: (tasks: number) => `A gap of this size takes ${roughly(tasks)} tasks to show.`,
  moreTasks: 'Only more tasks can narrow that.',
}

/** For a model without a rank that may be better than every ranked one. */
export const unranked = {
  headline: (model: Html, score: number, graded: number) =>
    html`No winner can be named. ${model} scored ${percent(score)} on ${count(graded, 'graded episode')}, but has no rank.`,
  known: 'What is known.',
  scored: (model: Html, score: number, graded: number) =>
    html`${model} scored ${percent(score)} on ${count(graded, 'graded episode')}.`,
  against({ tasks, wins, losses }: Comparison, rival: Html) {
    const shared = html`On the ${count(tasks, 'task')} that it shares with ${rival}`
    if (wins + losses === 0) return html`${shared}, the two are level.`
    return html`${shared}, it did better on ${formatInteger(wins)} and worse on ${formatInteger(losses)}.`
  },
  topRanked: (score: number) => `The top score among ranked models is ${percent(score)}.`,
  mayBeHard: 'The episodes without a grade may be the hard ones, so these scores do not compare.',
  remedy: (command: Html) => html`${command} runs what is missing.`,
}
