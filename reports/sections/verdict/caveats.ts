// The verdict's second half: what else the reader should know before acting on it.

import type { Diagnosis } from '../../../src/core/episode-result.ts'
import { ROWS_SOURCE } from '../../../src/core/plan.ts'
import { formatRateRange } from '../../../src/core/rates.ts'
import { type Standing, sharesTooFewSamples } from '../../../src/scoring/leaderboard.ts'
import { EPSILON } from '../../../src/scoring/statistics.ts'
import { episodesOf, type Report } from '../../analysis.ts'
import { largestGroups } from '../../components/diagnosis-list.ts'
import { count, formatInteger, percent, proseList, shorten, spellNumber } from '../../components/format.ts'
import { type Html, html } from '../../components/html.ts'
import { DIAGNOSIS_LABELS, modelLabel, modelList, taskLabel } from '../../components/labels.ts'
import { countUnstableTasks, type Findings, rankingBasis, scoreOf } from '../../findings.ts'
import type { ReportedEpisode } from '../../snapshot.ts'

const SATURATED = 0.95

/** Says what the scores rest on, where that is not every episode. */
export function sharedBasis(report: Report): Html | null {
  const basis = rankingBasis(report)
  if (!basis) return null
  const differing = report.focus
    .filter(({ mean, ownMean }) => percent(mean) !== percent(ownMean))
    .map(({ model, ownMean }) => html`${modelLabel(model)} scored ${percent(ownMean)}`)
  const own = differing.length > 0 && html` Over all of a model’s own graded episodes, ${proseList(differing)}.`
  return html`<p><strong>Ranked on ${basis}.</strong> Scores and costs count only those that
    every ranked model has a grade for, so that an error cannot hide a failure.${own}</p>`
}

export function stability(report: Report): Html | null {
  const { contenders, snapshot } = report
  if (!contenders.some((row) => scoreOf(row) > 0)) return null
  if (snapshot.repetitions === 1) {
    return html`<p><strong>Stability is unknown.</strong> Nothing was repeated, so a lucky pass looks like a sure one.</p>`
  }
  const unstable = contenders
    .map((row) => ({ ...row, flips: countUnstableTasks(report, row.model) }))
    .filter(({ flips }) => flips > 0)
    .sort((first, second) => second.flips - first.flips)
  const [worst, ...others] = unstable
  if (!worst)
    return html`<p><strong>Stable between runs.</strong> Every task ended the same way each time that a ranked model repeated it.</p>`
  const { model, min, max } = worst
  const runs =
    min !== null && max !== null && max - min > EPSILON && `, and its runs scored ${formatRateRange(min, max)}%`
  const rest = others.length > 0 && html` ${modelList(others, 3)} also changed outcome on a task or more.`
  return html`<p><strong>Unstable between runs.</strong> ${modelLabel(model)} both passed and failed ${count(worst.flips, 'task')}${runs}.${rest}</p>`
}

function diagnosesOf(episodes: ReportedEpisode[]): Diagnosis[] {
  return episodes.flatMap(({ status, diagnosis }) => (status === 'failed' && diagnosis ? [diagnosis] : []))
}

/** The commonest kind of failure, with its commonest instance. */
function commonestFailure(episodes: ReportedEpisode[]): string | null {
  const diagnoses = diagnosesOf(episodes)
  const [ofKind = []] = largestGroups(diagnoses, ({ kind }) => kind)
  const [alike = []] = largestGroups(ofKind, ({ text }) => text)
  const [example] = alike
  if (!example) return null
  const tally = `${formatInteger(ofKind.length)} of ${formatInteger(diagnoses.length)}`
  const every = diagnoses.length === 1 ? 'The one failure' : 'Every failure'
  const share = ofKind.length === diagnoses.length ? every : `The commonest failure (${tally})`
  const instance =
    example.text &&
    `${alike.length < ofKind.length ? ', for example' : ''}: ${shorten(example.text.replace(/\.$/, ''), 130)}`
  return ` ${share} is “${DIAGNOSIS_LABELS[example.kind].name}”${instance}.`
}

export function hardestTask(report: Report): Html | null {
  const rated = report.tasks.filter(({ rate }) => rate !== null)
  const [hardest] = rated
  if (!hardest || report.contenders.length === 0) return null
  const tied = rated.filter(({ rate }) => (rate ?? 0) - (hardest.rate ?? 0) < EPSILON)
  if (tied.length === rated.length) return null
  const rate = hardest.rate === 0 ? 'never passed' : `passed ${percent(hardest.rate)} of the time`
  if (tied.length > 1) {
    const names = proseList(tied.map(({ id }) => taskLabel({ id }, 40)))
    return html`<p><strong>The hardest tasks</strong> are ${names}, which ${hardest.rate === 0 ? 'were' : 'were each'} ${rate}.</p>`
  }
  const episodes = report.focus.flatMap(({ model }) => report.episodes.get(model)?.get(hardest.id) ?? [])
  const about = hardest.summary && ` (“${shorten(hardest.summary.replace(/\.$/, ''), 120)}”)`
  return html`<p><strong>The hardest task</strong> is ${taskLabel({ id: hardest.id }, 60)}${about}, which was ${rate}.${commonestFailure(episodes)}</p>`
}

export function saturation({ contenders }: Report, { leaders }: Findings): Html | null {
  const [best] = leaders
  if (!best) return null
  const isHigh = (score: number | null): boolean => (score ?? 0) >= SATURATED - EPSILON
  // The tasks that errors took out of the ranking may be the hard ones.
  if (contenders.some((row) => isHigh(row.mean) !== isHigh(row.ownMean))) return null
  const atCeiling = contenders.filter((row) => isHigh(row.mean))
  if (atCeiling.length > 1) {
    const isPerfect = atCeiling.every(({ ownMean }) => (ownMean ?? 0) > 1 - EPSILON)
    const level = isPerfect ? 'passed everything' : 'scored 95% or more'
    const who =
      atCeiling.length === contenders.length ? 'Every ranked model' : `${spellNumber(atCeiling.length)} ranked models`
    return html`<p><strong>The suite is saturated.</strong> ${who} ${level}, which leaves little room to tell them apart or to show a better one.</p>`
  }
  if (atCeiling.length === 1) {
    return html`<p><strong>The suite is close to saturated.</strong> At ${percent(best.mean)}, it has little room to show a better model.</p>`
  }
  return html`<p><strong>The suite is not saturated.</strong> The best score leaves ${percent(1 - scoreOf(best))} of episodes failed.</p>`
}

/** When everything fails, the cause is more often the setup than the models. */
export function allFailed(report: Report, { leaders }: Findings): Html | null {
  if (leaders.length > 0 || report.contenders.length === 0) return null
  if (report.snapshot.importedFrom === ROWS_SOURCE) {
    return html`<p>Check the harness before blaming the tasks, and that the right column was imported as <code>passed</code>.</p>`
  }
  const cause = commonestFailure(episodesOf(report, ...report.contenders))
  const orServer = !report.snapshot.suite.isQuestions && ', or a server that drops tool calls,'
  return html`<p>${cause} Read <a href="#failures">a few failures</a> before blaming the tasks: a low output cap${orServer} also scores zero.</p>`
}

/** Says how many failures were only answers that matching could not settle. */
export function unjudged(report: Report): Html | null {
  const { suite, settings, totals } = report.snapshot
  if (suite.hasEarlierGrading) {
    const matched = !settings.judge && ' No judge was named, so a right answer in other words counts as wrong.'
    return html`<p><strong>Graded by an earlier release.</strong> A new evaluation may score the same replies otherwise.${matched}</p>`
  }
  const rows = report.focus
    .map((row) => ({ ...row, unjudged: totals.get(row.model)?.unjudged ?? 0 }))
    .filter((row) => row.unjudged > 0 && !row.scripted)
    .sort((first, second) => second.unjudged - first.unjudged)
  if (rows.length === 0) return null
  const counts = rows.map((row) => {
    const failures = count(diagnosesOf(episodesOf(report, row)).length, 'failure')
    return html`${formatInteger(row.unjudged)} of ${modelLabel(row.model)}’s ${failures}`
  })
  return html`<p><strong>No judge was named.</strong> One might have passed ${proseList(counts, 5)}. Those answers neither matched
    the right one nor plainly differed from it, and they count as wrong.</p>`
}

export function baselines({ leaderboard, contenders }: Report): Html | null {
  const scripted = leaderboard.filter((row) => row.scripted && row.mean !== null)
  if (scripted.length === 0) return null
  const results = scripted.map(({ model, mean }) => html`<span class="model">${model}</span> scored ${percent(mean)}`)
  const role =
    contenders.length > 0
      ? 'They are reference points, and are never recommended.'
      : 'They check that the suite tells right from wrong, and say nothing of any language model.'
  return html`<p><strong>Baselines are scripts, not models.</strong> ${proseList(results)}. ${role}</p>`
}

export function nextStep({ focus, snapshot }: Report): Html | null {
  if (!focus.every(({ scripted }) => scripted)) return null
  return html`<p><strong>Next, add a real model.</strong> <code>rostrum extend ${snapshot.id} --model ID</code> runs it on the same
    tasks, and this report then says how it did and what it cost.</p>`
}

function noRank(rows: Standing[], reason: string): Html | false {
  return rows.length > 0 && html`${modelList(rows)} ${rows.length === 1 ? 'has' : 'have'} no rank, ${reason}. `
}

export function ungraded(report: Report): Html | null {
  const { episodes, importedFrom } = report.snapshot
  const errors = episodes.filter(({ status }) => status === 'error').length
  const unranked = report.snapshot.status === 'running' ? [] : report.leaderboard.filter(({ rank }) => rank === null)
  if (errors === 0 && unranked.length === 0) return null
  const faults =
    errors > 0 &&
    html`${count(errors, 'episode')} ended in <a href="#errors">an error</a>, which is no fault of a model and counts in no score. `
  const underGraded = unranked.filter((row) => !sharesTooFewSamples(row))
  const ranks = [
    noRank(underGraded, 'with under 90% of episodes graded'),
    noRank(unranked.filter(sharesTooFewSamples), 'since the ranked models would then share under half of the tasks'),
  ]
  const isUneven = importedFrom && episodes.length < report.plannedEpisodes
  const uneven = isUneven && ' The imported runs do not all cover the same tasks and repetitions.'
  return html`<p><strong>Not everything was graded.</strong> ${faults}${ranks}${uneven}</p>`
}
