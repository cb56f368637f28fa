// The verdict's notes on episodes without a grade, and on the models that have no rank for want of them.

import { type Standing, sharesTooFewSamples } from '../../../src/scoring/leaderboard.ts'
import type { Report } from '../../analysis.ts'
import { extendCommand } from '../../commands.ts'
import type { Content, Html } from '../../components/html.ts'
import { modelName, modelNames } from '../../components/labels.ts'
import { code, paragraph, strong } from '../../components/prose.ts'
import { comparisonOf, type Findings, scoreOf } from '../../findings.ts'

/** The leaderboard has the rest. */
const MAX_DESCRIBED = 3

function ownScore(report: Report, row: Standing): Html {
  return report.text.unranked.scored(modelName(report, row.model), scoreOf(row), row.graded)
}

/** Takes the place of the recommendation, where a model without a rank may be the best. */
export function whatIsKnown(report: Report, { challengers }: Findings): Html | null {
  const [top] = report.contenders
  if (!top || challengers.length === 0) return null
  const words = report.text.unranked
  const records = challengers.slice(0, MAX_DESCRIBED).flatMap((row) => {
    const comparison = comparisonOf(report, row, top)
    return [ownScore(report, row), comparison && words.against(comparison, modelName(report, top.model))]
  })
  const { importedFrom, status } = report.snapshot
  const remedy = !importedFrom && status !== 'running' && words.remedy(code(extendCommand(report, { without: [] })))
  return paragraph(strong(words.known), words.topRanked(scoreOf(top)), ...records, words.mayBeHard, remedy)
}

export function ungraded(report: Report, { challengers }: Findings): Html | null {
  const words = report.text.caveats
  const { episodes, importedFrom, status } = report.snapshot
  const errors = episodes.filter((episode) => episode.status === 'error').length
  const unranked = status === 'running' ? [] : report.leaderboard.filter(({ rank }) => rank === null)
  if (errors === 0 && unranked.length === 0) return null
  const noRank = (rows: Standing[], sentence: typeof words.tooFewGraded): Content =>
    rows.length > 0 && sentence(modelNames(report, rows), rows.length)
  const undescribed = unranked.filter((row) => row.graded > 0 && !row.scripted && !challengers.includes(row))
  return paragraph(
    strong(words.ungraded),
    errors > 0 && words.errors(errors),
    noRank(
      unranked.filter((row) => !sharesTooFewSamples(row)),
      words.tooFewGraded,
    ),
    noRank(unranked.filter(sharesTooFewSamples), words.tooFewShared),
    ...undescribed.slice(0, MAX_DESCRIBED).map((row) => ownScore(report, row)),
    importedFrom && episodes.length < report.plannedEpisodes && words.unevenImport,
  )
}
