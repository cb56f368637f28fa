import {
  describeGuarantee,
  describeMargin,
  describeSaving,
  describeState,
  NOT_GUARANTEED,
} from '../../../src/scoring/race/wording.ts'
import { count, percent } from '../../components/format.ts'
import { type Html, html } from '../../components/html.ts'

const against = (isDecided: boolean): string => (isDecided ? 'the winner' : 'the leader')

export const race = {
  title: 'The race',
  undecided: 'The race is not decided.',
  wins: (winner: Html, within: number) =>
    html`${winner} wins: it is the cheapest model within ${describeMargin({ within })} of the best.`,
  guaranteeLead: 'The guarantee.',
  guarantee: describeGuarantee,
  notGuaranteed: NOT_GUARANTEED,
  errorsCountForNeither: html`A task that ended in <a href="#errors">an error</a> counts for neither model of a pair.`,
  savedLead: 'Saved.',
  saved: describeSaving,
  overhead: 'A judge’s or a simulated user’s cost is not counted.',
  winnerScored: (score: number | null, tasks: number) =>
    html`<strong>The winner scored ${percent(score)}</strong> on the ${count(tasks, 'task')} that it took.`,
  forRanking: (command: Html, repetitions: number) =>
    html`<strong>For a ranking,</strong> ${command} completes the full run${repetitions > 1 && ` of ${repetitions} repetitions`}.`,
  question: (within: number) =>
    html`<strong>The question:</strong> which is the cheapest model within ${describeMargin({ within })} of the best?`,
  leads: (leader: Html) => html`${leader} leads, with no guarantee.`,
  blocked: (models: Html) =>
    html`<strong>Errors may hide the winner.</strong> Over 10% of the episodes of ${models} ended in <a href="#errors">an error</a>.`,
  decideAmongRest: (command: Html) => html`${command} decides among the rest.`,
  goOn: (command: Html) => html`<strong>To go on racing,</strong> run ${command}.`,
  leftOut: (models: Html, _count: number) => html`<strong>Left out:</strong> ${models}. The race is among the rest.`,
  result: 'Result',
  /** The model that put it out is named as the page names it. */
  state: describeState,
  gap: 'Score gap',
  gapHint: (isDecided: boolean) => `Its score less ${against(isDecided)}’s, on the tasks that both took`,
  relativeCost: 'Relative cost',
  relativeCostHint: (isDecided: boolean) => `Its cost over ${against(isDecided)}’s, on the tasks that both took`,
  totalCost: 'Total cost',
  totalCostHint: 'Of all the episodes that it took',
  note: (tasks: number, within: number, isDecided: boolean) =>
    `Every model takes the ${count(tasks, 'task')} in the same shuffled order, for as long as the answer depends on it. A model is out once it is shown to be more than ${describeMargin({ within })} behind another. The gap, in points, and the relative cost are against ${against(isDecided)}, on the tasks that both took, so rows do not compare with each other. A model stops when its result is clear, which tends to exaggerate its gap.`,
  outcomes: 'Outcomes',
  inOrder: 'The tasks are in the order of the race.',
}
