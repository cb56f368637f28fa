import type { Interval } from '../../../src/scoring/statistics.ts'
import { count, formatInteger, percent, percentRange, proseList, spellNumber } from '../../components/format.ts'
import { type Content, type Html, html } from '../../components/html.ts'
import { type Basis, describeBasis, type Scored } from './verdict.ts'

export type Scores = Pick<Scored, 'name' | 'score'>[]

export interface Size {
  tasks: number
  repetitions: number
}

/** The commonest kind of failure, with its commonest instance where the report may show one. */
export interface CommonestFailure {
  kind: string
  ofKind: number
  all: number
  instance: Content
  /** Others of its kind differ from the instance. */
  isExample: boolean
}

const listScores = (scores: Scores): Html =>
  proseList(scores.map(({ name, score }) => html`${name} scored ${percent(score)}`))
const sizeOf = ({ tasks, repetitions }: Size): string => `${count(tasks, 'task')} × ${count(repetitions, 'repetition')}`
const passRate = (rate: number): string => (rate === 0 ? 'never passed' : `passed ${percent(rate)} of the time`)

export const caveats = {
  rankedOn: (basis: Basis) =>
    html`<strong>Ranked on ${describeBasis(basis)}.</strong> Scores and costs count only those that every ranked model has a grade for, so that an error cannot hide a failure.`,
  ownScores: (scores: Scores) => html`Over all of a model’s own graded episodes, ${listScores(scores)}.`,

  notRepeated: html`<strong>Stability is unknown.</strong> Nothing was repeated, so a lucky pass looks like a sure one.`,
  stable: html`<strong>Stable between runs.</strong> Every task ended the same way each time that a ranked model repeated it.`,
  unstable: (model: Html, tasks: number, runs: Interval | null) =>
    html`<strong>Unstable between runs.</strong> ${model} both passed and failed ${count(tasks, 'task')}${runs && `, and its runs scored ${percentRange(...runs)}`}.`,
  alsoUnstable: (models: Html, _count: number) => html`${models} also changed outcome on a task or more.`,

  commonestFailure({ kind, ofKind, all, instance, isExample }: CommonestFailure) {
    const every = all === 1 ? 'The one failure' : 'Every failure'
    const subject = ofKind === all ? every : `The commonest failure (${formatInteger(ofKind)} of ${formatInteger(all)})`
    return html`${subject} is “${kind}”${instance && html`${isExample && ', for example'}: ${instance}`}.`
  },
  hardestTasks: (tasks: Html, rate: number) =>
    html`<strong>The hardest tasks</strong> are ${tasks}, which ${rate === 0 ? 'were' : 'were each'} ${passRate(rate)}.`,
  hardestTask: (task: Html, summary: string | undefined, rate: number) =>
    html`<strong>The hardest task</strong> is ${task}${summary && ` (“${summary}”)`}, which was ${passRate(rate)}.`,

  saturated({ models, isAll, isPerfect }: { models: number; isAll: boolean; isPerfect: boolean }) {
    const who = isAll ? 'Every ranked model' : `${spellNumber(models)} ranked models`
    return html`<strong>The suite is saturated.</strong> ${who} ${isPerfect ? 'passed everything' : 'scored 95% or more'}, which leaves little room to tell them apart or to show a better one.`
  },
  nearlySaturated: (score: number) =>
    html`<strong>The suite is close to saturated.</strong> At ${percent(score)}, it has little room to show a better model.`,
  notSaturated: (score: number) =>
    html`<strong>The suite is not saturated.</strong> The best score, ${percent(score)}, leaves room to show a better model.`,

  checkHarness: html`Check the harness before blaming the tasks, and that the right column was imported as <code>passed</code>.`,
  checkOutputCap: html`Read <a href="#failures">a few failures</a> before blaming the tasks: a low output cap also scores zero.`,
  checkCapAndServer: html`Read <a href="#failures">a few failures</a> before blaming the tasks: a low output cap, or a server that drops tool calls, also scores zero.`,

  earlierGrading: html`<strong>Graded by an earlier release.</strong> A new evaluation may score the same replies otherwise.`,
  matchedOnly: 'No judge was named, so a right answer in other words counts as wrong.',
  unjudged(rows: { name: Html; unjudged: number; failures: number }[]) {
    const counts = rows.map(
      (row) => html`${formatInteger(row.unjudged)} of ${row.name}’s ${count(row.failures, 'failure')}`,
    )
    return html`<strong>No judge was named.</strong> One might have passed ${proseList(counts, 5)}. Those answers neither matched the right one nor plainly differed from it, and they count as wrong.`
  },

  baselines: (scores: Scores) => html`<strong>Baselines are scripts, not models.</strong> ${listScores(scores)}.`,
  baselinesAsReference: 'They are reference points, and are never recommended.',
  baselinesAsCheck: 'They check that the suite tells right from wrong, and say nothing of any language model.',
  addModel: html`<strong>Next, add a real model.</strong> With your provider’s key variable set, such as <code>OPENAI_API_KEY</code>, this command runs one on the same tasks. This report then says how it did and what it cost.`,

  ungraded: 'Not everything was graded.',
  errors: (errors: number) =>
    html`${count(errors, 'episode')} ended in <a href="#errors">an error</a>, which is no fault of a model and counts in no score.`,
  tooFewGraded: (models: Html, number: number) =>
    html`${models} ${number === 1 ? 'has' : 'have'} no rank, with under 90% of episodes graded.`,
  tooFewShared: (models: Html, number: number) =>
    html`${models} ${number === 1 ? 'has' : 'have'} no rank, since the ranked models would then share under half of the tasks.`,
  unevenImport: 'The imported runs do not all cover the same tasks and repetitions.',

  reused(total: number, models: { name: Html; episodes: number }[], source: Html) {
    const counts = models.map(({ name, episodes }) => html`${formatInteger(episodes)} of ${name}`)
    return html`<strong>Reused: ${count(total, 'episode')}.</strong> ${proseList(counts, 5)} came from ${source}, where the model, task and settings were the same. Each keeps the score, cost and time that it had there.`
  },
  leftOut(models: (Size & { name: Html })[], whole: Size) {
    const sizes = models.map((model) => html`${model.name} stays at ${sizeOf(model)}`)
    return html`<strong>Left out of the last extension.</strong> ${proseList(sizes, 5)}, of the evaluation’s ${sizeOf(whole)}.`
  },
}
