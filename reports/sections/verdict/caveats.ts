// The verdict's second half: what else the reader should know before acting on it.

import { EXAMPLE_MODELS } from '../../../src/core/example-models.ts'
import { ROWS_SOURCE } from '../../../src/core/plan.ts'
import { formatPercent } from '../../../src/core/rates.ts'
import { EPSILON, type Interval } from '../../../src/scoring/statistics.ts'
import { episodesOf, type Report } from '../../analysis.ts'
import { extendCommand } from '../../commands.ts'
import { diagnosisText, largestGroups } from '../../components/diagnosis-list.ts'
import { shorten } from '../../components/format.ts'
import { type Content, type Html, html } from '../../components/html.ts'
import { modelName, modelNames, taskLabel } from '../../components/labels.ts'
import { commandBlock, paragraph } from '../../components/prose.ts'
import { countUnstableTasks, type Findings, rankingBasis, scoreOf } from '../../findings.ts'
import type { ReportedDiagnosis, ReportedEpisode } from '../../snapshot.ts'

const SATURATED = 0.95

/** Says what the scores rest on, where that is not every episode. */
export function sharedBasis(report: Report): Html | null {
  const words = report.text.caveats
  const basis = rankingBasis(report)
  if (!basis) return null
  const differing = report.focus
    .filter(({ mean, ownMean }) => formatPercent(mean) !== formatPercent(ownMean))
    .map(({ model, ownMean }) => ({ name: modelName(report, model), score: ownMean ?? 0 }))
  return paragraph(words.rankedOn(basis), differing.length > 0 && words.ownScores(differing))
}

export function stability(report: Report): Html | null {
  const { contenders, snapshot } = report
  const words = report.text.caveats
  if (!contenders.some((row) => scoreOf(row) > 0)) return null
  if (snapshot.repetitions === 1) return paragraph(words.notRepeated)
  const [worst, ...others] = contenders
    .map((row) => ({ ...row, flips: countUnstableTasks(report, row.model) }))
    .filter(({ flips }) => flips > 0)
    .sort((first, second) => second.flips - first.flips)
  if (!worst) return paragraph(words.stable)
  const { model, min, max, flips } = worst
  const runs: Interval | null = min !== null && max !== null && max - min > EPSILON ? [min, max] : null
  return paragraph(
    words.unstable(modelName(report, model), flips, runs),
    others.length > 0 && words.alsoUnstable(modelNames(report, others, 3), others.length),
  )
}

function diagnosesOf(episodes: ReportedEpisode[]): ReportedDiagnosis[] {
  return episodes.flatMap(({ status, diagnosis }) => (status === 'failed' && diagnosis ? [diagnosis] : []))
}

/** Text that goes inside a sentence, which has a full stop of its own. */
const inSentence = (text: string, max: number): string => shorten(text.replace(/\.$/, ''), max)

/** The commonest kind of failure, with its commonest instance. */
function commonestFailure(report: Report, episodes: ReportedEpisode[]): Html | null {
  const diagnoses = diagnosesOf(episodes)
  const [ofKind = []] = largestGroups(diagnoses, ({ kind }) => kind)
  const [alike = []] = largestGroups(ofKind, ({ text }) => text)
  const [example] = alike
  if (!example) return null
  return report.text.caveats.commonestFailure({
    kind: report.text.diagnoses.kinds[example.kind].name,
    ofKind: ofKind.length,
    all: diagnoses.length,
    instance: diagnosisText(report, example, (text) => inSentence(text, 130)),
    isExample: alike.length < ofKind.length,
  })
}

export function hardestTask(report: Report): Html | null {
  const words = report.text.caveats
  const rated = report.tasks.filter(({ rate }) => rate !== null)
  const [hardest] = rated
  if (!hardest || report.contenders.length === 0) return null
  const lowest = hardest.rate ?? 0
  const tied = rated.filter(({ rate }) => (rate ?? 0) - lowest < EPSILON)
  if (tied.length === rated.length) return null
  if (tied.length > 1) {
    return paragraph(words.hardestTasks(report.format.list(tied.map(({ id }) => taskLabel({ id }, 40))), lowest))
  }
  const episodes = report.focus.flatMap(({ model }) => report.episodes.get(model)?.get(hardest.id) ?? [])
  const about = hardest.summary && inSentence(hardest.summary, 120)
  return paragraph(
    words.hardestTask(taskLabel({ id: hardest.id }, 60), about, lowest),
    commonestFailure(report, episodes),
  )
}

export function saturation({ contenders, text }: Report, { leaders }: Findings): Html | null {
  const words = text.caveats
  const [best] = leaders
  if (!best) return null
  const isHigh = (score: number | null): boolean => (score ?? 0) >= SATURATED - EPSILON
  // The tasks that errors took out of the ranking may be the hard ones.
  if (contenders.some((row) => isHigh(row.mean) !== isHigh(row.ownMean))) return null
  const atCeiling = contenders.filter((row) => isHigh(row.mean))
  if (atCeiling.length === 0) return paragraph(words.notSaturated(scoreOf(best)))
  if (atCeiling.length === 1) return paragraph(words.nearlySaturated(scoreOf(best)))
  const isPerfect = atCeiling.every(({ ownMean }) => (ownMean ?? 0) > 1 - EPSILON)
  return paragraph(
    words.saturated({ models: atCeiling.length, isAll: atCeiling.length === contenders.length, isPerfect }),
  )
}

/** When everything fails, the cause is more often the setup than the models. */
export function allFailed(report: Report, { leaders, challengers }: Findings): Html | null {
  const words = report.text.caveats
  if (leaders.length > 0 || challengers.length > 0 || report.contenders.length === 0) return null
  if (report.snapshot.importedFrom === ROWS_SOURCE) return paragraph(words.checkHarness)
  const cause = commonestFailure(report, episodesOf(report, ...report.contenders))
  return paragraph(cause, report.snapshot.suite.isQuestions ? words.checkOutputCap : words.checkCapAndServer)
}

/** Says how many failures were only answers that matching could not settle. */
export function unjudged(report: Report): Html | null {
  const words = report.text.caveats
  const { suite, settings, totals } = report.snapshot
  if (suite.hasEarlierGrading) return paragraph(words.earlierGrading, !settings.judge && words.matchedOnly)
  const rows = report.focus
    .map((row) => ({ ...row, unjudged: totals.get(row.model)?.unjudged ?? 0 }))
    .filter((row) => row.unjudged > 0 && !row.scripted)
    .sort((first, second) => second.unjudged - first.unjudged)
    .map((row) => ({
      ...row,
      name: modelName(report, row.model),
      failures: diagnosesOf(episodesOf(report, row)).length,
    }))
  return rows.length > 0 ? paragraph(words.unjudged(rows)) : null
}

export function baselines({ leaderboard, focus, text }: Report): Html | null {
  const words = text.caveats
  const scripted = leaderboard.filter((row) => row.scripted && row.mean !== null)
  if (scripted.length === 0) return null
  const scores = scripted.map((row) => ({ name: html`<span class="model">${row.model}</span>`, score: scoreOf(row) }))
  const hasRealModel = focus.some((row) => !row.scripted)
  return paragraph(words.baselines(scores), hasRealModel ? words.baselinesAsReference : words.baselinesAsCheck)
}

export function nextStep(report: Report): Content {
  if (!report.focus.every(({ scripted }) => scripted) || report.snapshot.importedFrom) return null
  const command = extendCommand(report, { addedModel: EXAMPLE_MODELS.small })
  return [paragraph(report.text.caveats.addModel), commandBlock(command)]
}
