import { formatRate, signedPoints } from '../../../src/core/rates.ts'
import { type Comparison, MIN_DECISIVE } from '../../../src/scoring/paired.ts'
import { count, formatInteger, pValue, roughly } from '../../components/format.ts'
import { type Html, html } from '../../components/html.ts'
import { type Basis, describeBasis } from './verdict.ts'

export const leaderboard = {
  title: 'Leaderboard',
  rank: 'Rank',
  scaleHint: (start: number) => `Drawn on a scale from ${formatRate(start)} to 100`,
  costPerRunHint: 'One pass over all tasks',
  costPerSuccess: 'Cost per success',
  costPerSuccessHint: 'All its cost, over the episodes that passed',
  range: 'Range',
  rangeHint: 'The scores of its worst run and its best',
  passKHint: (k: number) => `The chance that ${k} tries at a task all pass`,
  medianLatency: 'Median latency',
  latencyHint: 'An episode’s time in the model’s calls',
  p95Hint: 'One episode in twenty is slower',
  errorsHint: 'Episodes lost to a fault outside the model, which count in no score',
  graded: 'Graded',
  gradedHint: 'A rank needs 90%',
  note: 'A score is the percentage of episodes that a model passed, each task weighing the same. The interval is where its score on more tasks like these would probably lie. A run is one pass over all tasks.',
  reliability: (k: number) =>
    `The range is from its worst run to its best, and pass^${k} is the chance that ${k} tries at one task all pass.`,
  scoredOn: (basis: Basis) =>
    `Ranked models are scored on ${describeBasis(basis)}: those that all of them have a grade for. Their cost per run is scaled up from those.`,
  unranked:
    'A model without a rank is scored on whatever it has a grade for, so its figures do not compare with the others’.',
  ownScores: 'Scores over all graded episodes',
  ownScore: 'Own score',
  ownScoreHint: 'Over all its graded episodes, shared or not',
  gradedEpisodes: 'Graded episodes',
  everyK: 'pass^k for each k',
}

export const headToHead = {
  title: 'Head to head',
  separatesNone: (best: Html, rivals: Html) => html`The data cannot separate ${best} from ${rivals}.`,
  separatesNoneOfMany: (best: Html, rivals: number) =>
    html`The data cannot separate ${best} from any of the other ${formatInteger(rivals)}.`,
  separatesAll: (best: Html, rivals: Html) => html`The data separates ${best} from ${rivals}.`,
  separatesSome: (best: Html, rivals: Html, close: Html) =>
    html`The data separates ${best} from ${rivals}, but not from ${close}.`,
  neverCould: (tasks: number) =>
    `With ${count(tasks, 'task')} it never could: the test needs at least ${MIN_DECISIVE} on which two models differ.`,
  needsEveryTask: `The test needs at least ${MIN_DECISIVE} tasks on which two models differ, so here one would have to win every task.`,
  needsTasks: `The test needs at least ${MIN_DECISIVE} tasks on which two models differ.`,
  moreTasks: 'More tasks help far more than more repetitions.',
  againstRest: (best: Html) => html`${best} against the rest`,
  tableLabel: (best: string) => `${best} against each other model`,
  against: 'Against',
  lead: 'Lead',
  leadHint: 'In points, on the tasks that count in both scores',
  won: 'Won',
  wonHint: 'Tasks on which it passed more often',
  lost: 'Lost',
  tied: 'Tied',
  pHint: 'How often equal models would differ this much',
  separated: 'Separated?',
  level: 'no: level so far',
  needs: (tasks: number) => `no: needs ${roughly(tasks)} tasks`,
  note: 'Each pair is compared task by task, on the tasks that count in both scores, with an exact test. A pair is separated at p\u00a0≤\u00a00.05.',
  manyTests: 'Each test stands alone, so among many equal models up to one pair in twenty is separated by chance.',
  everyPair: 'Every pair',
  topPairs: (models: number) => `Every pair of the top ${models}`,
  matrixLabel: 'Every pair of models',
  matrixNote: 'The row’s lead over the column, in points. A star marks a pair that the test separates.',
  pairTip: ({ interval: [low, high], p }: Comparison) =>
    `${signedPoints(low, 1)} to ${signedPoints(high, 1)} points, ${pValue(p)}`,
}
