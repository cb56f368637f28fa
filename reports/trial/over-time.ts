import { groupBy } from '../../src/core/group-by.ts'
import { ARMS, type Arm } from '../../src/core/live-episode.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { type ArmRecord, armRecord, type Totals } from '../../src/scoring/trial/results.ts'
import { signedUsd } from '../../src/scoring/trial/wording.ts'
import type { Section } from '../analysis.ts'
import { COLOURS, figure } from '../components/figure.ts'
import { capitalise, count, formatCost, formatInteger, percent } from '../components/format.ts'
import { type Html, html } from '../components/html.ts'
import { type Column, dataTable, numberColumn } from '../components/table.ts'
import { type Series, timeChart, timeFormat } from '../components/time-chart.ts'
import { costCell } from './arms.ts'
import type { TrialSnapshot } from './snapshot.ts'

const MAX_WINDOWS = 16

/** With fewer of the smaller arm's episodes, a point is mostly noise. */
const EPISODES_A_WINDOW = 25

/** A run of periods. Its time is that of its last. */
interface Window extends Record<Arm, ArmRecord> {
  time: number
}

/** Windows with about equally many episodes. */
function windowsOf({ totals, arms }: TrialSnapshot): Window[] {
  const counts = arms.map(({ episodes }) => episodes)
  const wanted = Math.max(2, Math.min(MAX_WINDOWS, Math.floor(Math.min(...counts) / EPISODES_A_WINDOW)))
  let before = 0
  const windows = groupBy(groupBy(totals, ({ period }) => period).values(), (rows) => {
    const index = Math.floor((wanted * before) / sum(counts))
    before += sum(rows.map(({ episodes }) => episodes))
    return index
  })
  return Array.from(windows.values(), (periods) => {
    const rows: Totals[] = periods.flat()
    return {
      time: rows.at(-1)?.period ?? 0,
      control: armRecord(rows, 'control'),
      candidate: armRecord(rows, 'candidate'),
    }
  })
}

function untilColumn(windows: Window[]): Column<{ time: number }> {
  const span = (windows.at(-1)?.time ?? 0) - (windows[0]?.time ?? 0)
  return numberColumn('Until (UTC)', ({ time }) => time, timeFormat(span))
}

interface Measure {
  title: string
  caption: string
  of(record: ArmRecord): number | null
  cell(record: ArmRecord): string
  format(value: number): string
  domain(values: number[]): [number, number]
}

const PASS_RATE: Measure = {
  title: 'Passed',
  caption: 'Each arm’s pass rate. A point covers the episodes that began since the one before, and times are in UTC.',
  of: ({ passRate }) => passRate,
  cell: ({ passRate }) => percent(passRate),
  format: percent,
  // It starts no higher than 60%, so that small gaps look small.
  domain: (values) => [Math.min(0.6, Math.floor(Math.min(...values) * 5) / 5), 1],
}

const COST: Measure = {
  title: 'Cost per episode',
  caption: 'What an episode cost in each arm, by the ledger.',
  of: ({ costPerEpisode }) => costPerEpisode,
  cell: costCell,
  format: formatCost,
  domain: (values) => [0, Math.max(...values) || 1e6],
}

function armsFigure(windows: Window[], { title, caption, of, cell, format, domain }: Measure): Html | null {
  const series = ARMS.map((arm): Series => {
    const points = windows.flatMap(({ time, [arm]: record }) => {
      const value = of(record)
      return value === null
        ? []
        : { time, value, tip: `${capitalise(arm)}: ${format(value)}, in ${count(record.episodes, 'episode')}` }
    })
    return {
      label: capitalise(arm),
      colour: arm === 'control' ? COLOURS.quiet : COLOURS.good,
      dashed: arm === 'control',
      points,
    }
  })
  const values = series.flatMap(({ points }) => points.map(({ value }) => value))
  if (values.length === 0) return null
  const columns = ARMS.flatMap((arm): Column<Window>[] => [
    { title: capitalise(arm), cell: (row) => cell(row[arm]), sort: (row) => of(row[arm]) },
    numberColumn(`${capitalise(arm)}’s episodes`, (row) => row[arm].episodes, formatInteger),
  ])
  return figure({
    label: `${title} over time, for the control and the candidate`,
    caption,
    chart: (width) => timeChart({ title, series, domain: domain(values), format }, width),
    data: dataTable(title, windows, [untilColumn(windows), ...columns]),
  })
}

export function overTimeSection(trial: TrialSnapshot): Section | null {
  const windows = windowsOf(trial)
  if (windows.length === 0) return null
  return {
    id: 'time',
    title: 'Over time',
    body: html`${[PASS_RATE, COST].map((measure) => armsFigure(windows, measure))}`,
  }
}

export function savingSection(trial: TrialSnapshot): Section | null {
  const { saving } = trial
  const windows = windowsOf(trial)
  if (!saving || saving.total === 0 || windows.length < 2) return null
  let episodes = 0
  const points = windows.map(({ time, candidate }) => {
    episodes += candidate.episodes
    const value = episodes * saving.perEpisode
    return { time, episodes, value, tip: `${signedUsd(value)}, in ${count(episodes, 'episode')}` }
  })
  const series = [{ label: 'Saved', colour: COLOURS.good, points }]
  const domain: [number, number] = [Math.min(0, saving.total), Math.max(0, saving.total)]
  const body = figure({
    label: 'The money saved so far, over time',
    caption: `The candidate’s episodes so far, times the ${signedUsd(saving.perEpisode)} that one was measured to save.`,
    chart: (width) => timeChart({ title: 'Saved so far', series, domain, format: signedUsd }, width),
    data: dataTable('Saved so far', points, [
      untilColumn(windows),
      numberColumn('Candidate’s episodes', (row) => row.episodes, formatInteger),
      numberColumn('Saved', (row) => row.value, signedUsd),
    ]),
  })
  return { id: 'saving', title: 'Money saved', body }
}
