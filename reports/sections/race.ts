// The sections of a race's report, which take the place of all that ranks models or compares them on unequal tasks.

import { NOTHING, signedPoints } from '../../src/core/rates.ts'
import type { RacedModel, RaceResult } from '../../src/scoring/race/result.ts'
import {
  blockedByErrors,
  describeCostRatio,
  describeGuarantee,
  describeMargin,
  describeSaving,
  describeState,
  NOT_GUARANTEED,
} from '../../src/scoring/race/wording.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { episodesOf, type Report, type Section } from '../analysis.ts'
import { count, formatCost, formatInteger, percent, proseList } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { MODEL_COLUMN, modelLabel, modelList } from '../components/labels.ts'
import { dataTable, numberColumn } from '../components/table.ts'
import { outcomeGrid } from './tasks/grid.ts'
import { reusedEpisodes } from './verdict/provenance.ts'

export function raceHeadline(race: RaceResult): Html {
  if (race.winner === null) return html`The race is not decided.`
  return html`${modelLabel(race.winner)} wins: it is the cheapest model within ${describeMargin(race)} of the best.`
}

function extendCommand({ snapshot }: Report, without: string[] = []): Html {
  const commands = [snapshot.suite.isProgram && '--run COMMAND', snapshot.settings.verifies && '--verify COMMAND']
  const flags = [...commands.filter(Boolean), ...without.map((id) => `--without ${id}`)]
  return html`<code>${['rostrum extend', snapshot.id, ...flags].join(' ')}</code>`
}

function winnersRecord(report: Report, race: RaceResult): Content {
  const row = report.leaderboard.find(({ model }) => model === race.winner)
  if (!row) return null
  const tasks = new Set(episodesOf(report, row).map(({ task }) => task)).size
  return html`<p><strong>The winner scored ${percent(row.ownMean)}</strong> on the ${count(tasks, 'task')} that it took.</p>`
}

function decidedFindings(report: Report, race: RaceResult): Content[] {
  const { tasks, settings, repetitions } = report.snapshot
  const overhead = (settings.judge ?? settings.user) && ' A judge’s or a simulated user’s cost is not counted.'
  const errors =
    report.leaderboard.some((row) => row.errors > 0) &&
    html` A task that ended in <a href="#errors">an error</a> counts for neither model of a pair.`
  return [
    html`<p><strong>The guarantee.</strong> ${describeGuarantee(race, tasks.length)} ${NOT_GUARANTEED}${errors}</p>`,
    html`<p><strong>Saved.</strong> ${describeSaving(race)}${overhead}</p>`,
    winnersRecord(report, race),
    html`<p><strong>For a ranking,</strong> ${extendCommand(report)} completes the full run${repetitions > 1 && ` of ${repetitions} repetitions`}.</p>`,
  ]
}

function undecidedFindings(report: Report, race: RaceResult): Content[] {
  const { status, leftOut = [] } = report.snapshot
  const without = leftOut.map(({ model }) => model)
  const blocked = blockedByErrors(race)
  const goOn = extendCommand(report, without)
  const withoutBlocked =
    race.leader !== null && html` ${extendCommand(report, [...without, ...blocked])} decides among the rest.`
  return [
    html`<p><strong>The question:</strong> which is the cheapest model within ${describeMargin(race)} of the best?
      ${race.leader !== null && html`${modelLabel(race.leader)} leads, with no guarantee.`}</p>`,
    blocked.length > 0 &&
      html`<p><strong>Errors may hide the winner.</strong> Over 10% of the episodes of ${proseList(blocked.map(modelLabel))} ended in
        <a href="#errors">an error</a>.${withoutBlocked}</p>`,
    status !== 'running' &&
      html`<p><strong>To go on racing,</strong> run ${goOn}${status === 'stopped' && html` with a larger <code>--budget</code>`}.</p>`,
  ]
}

export function raceVerdictSection(report: Report): Section | null {
  const { race, snapshot } = report
  if (!race) return null
  const leftOut = snapshot.leftOut?.length
    ? html`<p><strong>Left out:</strong> ${modelList(snapshot.leftOut)}. The race is among the rest.</p>`
    : null
  const findings = race.decided ? decidedFindings(report, race) : undecidedFindings(report, race)
  const body = html`<p class="headline">${raceHeadline(race)}</p>
    <div class="findings">${[...findings, leftOut, reusedEpisodes(report)]}</div>`
  return { id: 'verdict', title: 'Verdict', body }
}

export function raceSection(report: Report): Section | null {
  const { race, leaderboard, snapshot } = report
  if (!race) return null
  const standingOf = ({ model }: RacedModel): typeof leaderboard => leaderboard.filter((row) => row.model === model)
  const spentBy = (row: RacedModel): number => sum(episodesOf(report, ...standingOf(row)).map(({ cost }) => cost ?? 0))
  const against = race.decided ? 'the winner' : 'the leader'
  const table = dataTable(
    'The race',
    race.models,
    [
      MODEL_COLUMN,
      { title: 'Result', kind: 'text', cell: describeState },
      numberColumn('Tasks', ({ tasks }) => tasks, formatInteger),
      {
        title: 'Score gap',
        hint: `Its score less ${against}’s, on the tasks that both took`,
        cell: ({ againstLeader }) => (againstLeader ? signedPoints(againstLeader.difference, 1) : NOTHING),
        sort: ({ againstLeader }) => againstLeader?.difference ?? null,
      },
      {
        title: 'Relative cost',
        sort: ({ againstLeader }) => againstLeader?.costRatio ?? null,
        hint: `Its cost over ${against}’s, on the tasks that both took`,
        cell: describeCostRatio,
      },
      numberColumn('Total cost', spentBy, formatCost, 'Of all the episodes that it took'),
      numberColumn('Errors', (row) => standingOf(row)[0]?.errors ?? 0, formatInteger),
    ],
    {
      className: 'race',
      rowClass: ({ state }) => (['out', 'errors', 'left_out'].includes(state) ? 'aside' : undefined),
    },
  )
  const body = html`${table}
    <p class="note">Every model takes the ${count(snapshot.tasks.length, 'task')} in the same shuffled order, for as long as the answer depends on it. A model
    is out once it is shown to be more than ${describeMargin(race)} behind another. The gap, in points, and the relative cost are against ${against}, on the tasks that both
    took, so rows do not compare with each other. A model stops when its result is clear, which tends to exaggerate its gap.</p>`
  return { id: 'race', title: 'The race', body }
}

export function raceOutcomesSection(report: Report): Section | null {
  const taken = new Set(report.snapshot.episodes.map(({ task }) => task))
  if (taken.size === 0) return null
  const tasks = report.snapshot.tasks.filter(({ id }) => taken.has(id)).map((task) => ({ ...task, rate: null }))
  const body = html`<p>The tasks are in the order of the race.</p>${outcomeGrid({ ...report, tasks }, 'first')}`
  return { id: 'tasks', title: 'Outcomes', body }
}
