// The sections of a race's report, which take the place of all that ranks models or compares them on unequal tasks.

import { NOTHING } from '../../src/core/rates.ts'
import type { RacedModel, RaceResult } from '../../src/scoring/race/result.ts'
import { blockedByErrors } from '../../src/scoring/race/wording.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { episodesOf, type Report, type Section } from '../analysis.ts'
import { extendCommand } from '../commands.ts'
import { type Content, html } from '../components/html.ts'
import { modelColumn, modelName, modelNames, nameOf } from '../components/labels.ts'
import { code, note, paragraph, strong } from '../components/prose.ts'
import { dataTable, numberColumn } from '../components/table.ts'
import { outcomeGrid } from './tasks/grid.ts'
import { reusedEpisodes } from './verdict/provenance.ts'

export function raceHeadline(report: Report, { winner, within }: RaceResult): Content {
  return winner === null ? report.text.race.undecided : report.text.race.wins(modelName(report, winner), within)
}

function winnersRecord(report: Report, race: RaceResult): Content {
  const row = report.leaderboard.find(({ model }) => model === race.winner)
  if (!row) return null
  const tasks = new Set(episodesOf(report, row).map(({ task }) => task)).size
  return paragraph(report.text.race.winnerScored(row.ownMean, tasks))
}

function decidedFindings(report: Report, race: RaceResult): Content[] {
  const words = report.text.race
  const { tasks, settings, repetitions } = report.snapshot
  const errors = report.leaderboard.some((row) => row.errors > 0) && words.errorsCountForNeither
  return [
    paragraph(strong(words.guaranteeLead), words.guarantee(race, tasks.length), words.notGuaranteed, errors),
    paragraph(strong(words.savedLead), words.saved(race), (settings.judge ?? settings.user) && words.overhead),
    winnersRecord(report, race),
    paragraph(words.forRanking(code(extendCommand(report, { without: [] })), repetitions)),
  ]
}

function undecidedFindings(report: Report, race: RaceResult): Content[] {
  const words = report.text.race
  const { status, leftOut = [] } = report.snapshot
  const blocked = blockedByErrors(race)
  const withoutBlocked = code(extendCommand(report, { without: [...leftOut.map(({ model }) => model), ...blocked] }))
  return [
    paragraph(words.question(race.within), race.leader !== null && words.leads(modelName(report, race.leader))),
    blocked.length > 0 &&
      paragraph(
        words.blocked(modelNames(report, blocked)),
        race.leader !== null && words.decideAmongRest(withoutBlocked),
      ),
    status !== 'running' && paragraph(words.goOn(code(extendCommand(report)))),
  ]
}

export function raceVerdictSection(report: Report): Section | null {
  const { race, text } = report
  if (!race) return null
  const { leftOut = [] } = report.snapshot
  const without = leftOut.length > 0 && paragraph(text.race.leftOut(modelNames(report, leftOut), leftOut.length))
  const findings = race.decided ? decidedFindings(report, race) : undecidedFindings(report, race)
  const body = html`<p class="headline">${raceHeadline(report, race)}</p>
    <div class="findings">${[...findings, without, reusedEpisodes(report)]}</div>`
  return { id: 'verdict', title: text.verdict.title, body }
}

export function raceSection(report: Report): Section | null {
  const { race, leaderboard, snapshot, format } = report
  if (!race) return null
  const { race: words, terms } = report.text
  const standingOf = ({ model }: RacedModel): typeof leaderboard => leaderboard.filter((row) => row.model === model)
  const spentBy = (row: RacedModel): number => sum(episodesOf(report, ...standingOf(row)).map(({ cost }) => cost ?? 0))
  const stateOf = (row: RacedModel): string => words.state({ ...row, behind: row.behind && nameOf(report, row.behind) })
  const gapOf = ({ againstLeader }: RacedModel): number | null => againstLeader?.difference ?? null
  const ratioOf = ({ againstLeader }: RacedModel): number | null => againstLeader?.costRatio ?? null
  const formatGap = (gap: number | null): string => (gap === null ? NOTHING : format.signedPoints(gap, 1))
  const formatRatio = (ratio: number | null): string => (ratio === null ? NOTHING : format.ratio(ratio))
  const table = dataTable(
    words.title,
    race.models,
    [
      modelColumn(report),
      { title: words.result, kind: 'text', cell: stateOf },
      numberColumn(terms.tasks, ({ tasks }) => tasks, format.integer),
      numberColumn(words.gap, gapOf, formatGap, words.gapHint(race.decided)),
      numberColumn(words.relativeCost, ratioOf, formatRatio, words.relativeCostHint(race.decided)),
      numberColumn(words.totalCost, spentBy, format.cost, words.totalCostHint),
      numberColumn(terms.errors, (row) => standingOf(row)[0]?.errors ?? 0, format.integer),
    ],
    {
      className: 'race',
      rowClass: ({ state }) => (['out', 'errors', 'left_out'].includes(state) ? 'aside' : undefined),
    },
  )
  const body = html`${table}${note(words.note(snapshot.tasks.length, race.within, race.decided))}`
  return { id: 'race', title: words.title, body }
}

export function raceOutcomesSection(report: Report): Section | null {
  const taken = new Set(report.snapshot.episodes.map(({ task }) => task))
  if (taken.size === 0) return null
  const byId = new Map(report.tasks.filter(({ id }) => taken.has(id)).map((task) => [task.id, task]))
  const tasks = report.snapshot.tasks.flatMap(({ id }) => byId.get(id) ?? [])
  const body = html`${paragraph(report.text.race.inOrder)}${outcomeGrid({ ...report, tasks }, 'first')}`
  return { id: 'tasks', title: report.text.race.outcomes, body }
}
