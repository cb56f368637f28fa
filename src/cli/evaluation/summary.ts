import type { EpisodeView } from '../../api/episodes/view.ts'
import type { EvaluationSummary, EvaluationView } from '../../api/evaluations/view.ts'
import { formatUsd } from '../../core/money.ts'
import { formatPercent, formatRate, NOTHING } from '../../core/rates.ts'
import { type Standing, sharesTooFewSamples } from '../../scoring/leaderboard.ts'
import { evaluationPath } from '../api-paths.ts'
import type { Client } from '../client.ts'
import { clip, count, table } from '../output.ts'
import { extendCommand } from './extend-command.ts'
import { leftOutLines, reusedLines } from './provenance.ts'
import { raceNextStepLines, raceTable, raceVerdictLines } from './race.ts'
import { rankingLines } from './ranking.ts'
import { savingLines } from './saving.ts'

const MAX_TASKS_SHOWN = 12
const MAX_SHORT_ID = 24

/** As precise as the score beside it, which could otherwise seem to lie outside it. */
const scoreRange = (low: number, high: number): string => `${formatRate(low, 1)}–${formatRate(high, 1)}`

function leaderboardRow(standing: Standing): (string | number)[] {
  const { rank, model, scripted, mean, min, max, interval, graded, errors, costPerRunUsd, latencyMs } = standing
  return [
    rank ?? NOTHING,
    scripted ? `${model} (scripted)` : model,
    formatRate(mean, 1),
    min === null || max === null ? NOTHING : scoreRange(min, max),
    interval ? scoreRange(...interval) : NOTHING,
    graded > 0 ? formatUsd(costPerRunUsd) : NOTHING,
    latencyMs.p50 ? `${(latencyMs.p50 / 1000).toFixed(2)} s` : NOTHING,
    errors,
  ]
}

function taskLine({ tasks }: EvaluationView): string {
  const graded = tasks.filter(({ passRate }) => passRate !== null)
  const many = graded.length > MAX_TASKS_SHOWN
  const shown = many ? graded.toSorted((a, b) => (a.passRate ?? 0) - (b.passRate ?? 0)).slice(0, 5) : graded
  // Long ids, such as those of tests, differ at their ends, so each gets a line.
  const gap = shown.some(({ task }) => task.length > MAX_SHORT_ID) ? '\n  ' : '  '
  const rates = shown.map(({ task, passRate }) => `${clip(task, 200)} ${formatPercent(passRate)}`).join(gap)
  return rates && `${many ? 'Hardest tasks' : 'Pass rate by task'}:${gap === '  ' ? ' ' : gap}${rates}`
}

/** The cause of one error for each model that had any. */
async function errorLines(client: Client, { id, leaderboard }: EvaluationView): Promise<string[]> {
  const lines = leaderboard
    .filter(({ errors }) => errors > 0)
    .map(async ({ model, errors }) => {
      const query = `status=error&limit=1&model=${encodeURIComponent(model)}`
      const { data } = await client.call<{ data: EpisodeView[] }>('GET', `${evaluationPath(id)}/episodes?${query}`)
      return `${model} had ${count(errors, 'error')}: ${data[0]?.diagnosis?.text}`
    })
  return Promise.all(lines)
}

function unjudgedLines({ leaderboard, unjudged = {} }: EvaluationView): string[] {
  const counts = new Map(Object.entries(unjudged))
  const lines = leaderboard
    .filter(({ model, scripted }) => counts.has(model) && !scripted)
    .map(({ model }) => `A judge might have passed ${count(counts.get(model) ?? 0, 'failure')} of ${model}.`)
  const remedy = 'Those answers neither matched nor plainly differed. To have them judged, evaluate with --judge MODEL.'
  return lines.length > 0 ? [...lines, remedy] : []
}

function nextStepLine(evaluation: EvaluationView): string {
  const { status, reason, progress, importedFrom, leaderboard } = evaluation
  if (importedFrom) {
    const unranked = leaderboard.filter((row) => row.rank === null && !sharesTooFewSamples(row)).length
    if (unranked === 0) return ''
    return `No rank for ${count(unranked, 'model')}: a rank takes a grade for 90% of all the imported tasks × trials.`
  }
  const extend = extendCommand(evaluation)
  const episodes = `${progress.finished} of ${progress.total} episodes`
  if (status === 'stopped') return `Stopped after ${episodes}. ${reason}\nTo go on: ${extend}`
  if (status === 'cancelled') return `Cancelled after ${episodes}. To go on: ${extend}`
  if (status === 'running') return `Still running: ${episodes} are finished.`
  return progress.errors > 0 ? `Errors are in no score. To run them again: ${extend}` : ''
}

/** An evaluation as text: the leaderboard, what went wrong, and where the report is. */
export async function describeEvaluation(client: Client, evaluation: EvaluationView): Promise<string> {
  const { id, leaderboard, costUsd, unknownCalls, importedFrom } = evaluation
  const headings = ['>Rank', 'Model', '>Score', '>Range', '>95% interval', '>Cost a run', '>Latency', '>Errors']
  const unknown = unknownCalls > 0 && costUsd !== null ? `, and ${unknownCalls} calls of unknown cost` : ''
  const spent = importedFrom ? `Imported from ${importedFrom}` : `Spent: ${formatUsd(costUsd)}${unknown}`
  const race = evaluation.race?.extended === false ? evaluation.race : undefined
  const results = race
    ? [raceTable(evaluation, race), raceVerdictLines(evaluation, race)]
    : [[table(headings, leaderboard.map(leaderboardRow))], rankingLines(evaluation), [taskLine(evaluation)]]
  const blocks = [
    ...results,
    await savingLines(client, evaluation),
    unjudgedLines(evaluation),
    reusedLines(evaluation.reused, 'Reused', evaluation.reportDetail === 'summary'),
    race ? [] : leftOutLines(evaluation),
    [
      ...(await errorLines(client, evaluation)),
      ...(race ? raceNextStepLines(evaluation, race) : [nextStepLine(evaluation)]),
    ],
    [`Evaluation: ${id}`, spent, describeLink(evaluation)],
  ]
  return blocks
    .map((lines) => lines.filter(Boolean).join('\n'))
    .filter(Boolean)
    .join('\n\n')
}

const DETAIL_DESCRIPTIONS = {
  full: 'the full report, with prompts, answers and transcripts',
  summary: 'a summary: scores and costs, without prompts or transcripts',
}

/** A report's link with what it shows, on a second line so that the first ends in the URL. Empty if there is no link. */
export function describeLink({ reportUrl, reportDetail, share }: EvaluationSummary, label = 'Report'): string {
  if (!reportUrl) return ''
  const reach = share === 'public' ? ' Search engines may index it, and other sites may embed it.' : ''
  return `${label}: ${reportUrl}\nAnyone with this link sees ${DETAIL_DESCRIPTIONS[reportDetail ?? 'full']}.${reach}`
}
