import { formatUsd } from '../../../src/core/money.ts'
import { formatRate, NOTHING } from '../../../src/core/rates.ts'
import type { Standing } from '../../../src/scoring/leaderboard.ts'
import type { RaceResult } from '../../../src/scoring/race/result.ts'
import { describeCostRatio, describeMargin, describeSaving, describeState } from '../../../src/scoring/race/wording.ts'
import { describeShared, isPartial } from '../../../src/scoring/shared-samples.ts'
import { formatInteger, scoreRange } from '../../components/format.ts'
import { type Content, type Html, html } from '../../components/html.ts'
import { intervalBar } from '../../components/interval-bar.ts'
import { modelLabel } from '../../components/labels.ts'
import { note } from '../../components/prose.ts'
import { dataTable, numberColumn } from '../../components/table.ts'
import type { EvaluationView } from '../api-types.ts'
import { recordTable, section } from '../parts.ts'

function intervalCell({ mean, interval, scripted, rank }: Standing): Content {
  if (mean === null || interval === null) return NOTHING
  const bar = intervalBar({ value: mean, interval, domain: [0, 1], guides: [0, 1], muted: scripted || rank === null })
  return html`<span class="ranged">${bar}<span>${scoreRange(...interval)}</span></span>`
}

function raceSection(race: RaceResult): Html {
  const margin = describeMargin(race)
  const state = race.winner
    ? html`<strong>${race.winner}</strong> is the cheapest model within ${margin} of the best.`
    : `The race for the cheapest model within ${margin} of the best is not decided.`
  const table = recordTable('The race', race.models, [
    { title: 'Model', cell: ({ model }) => modelLabel(model) },
    { title: 'State', kind: 'text', cell: (model) => describeState(model) },
    numberColumn('Tasks', ({ tasks }) => tasks, formatInteger),
    { title: 'Cost against the leader', cell: describeCostRatio },
  ])
  return section('Race', [
    html`<p>${state}</p>`,
    table,
    race.decided && note(`What the race saved. ${describeSaving(race)}`),
  ])
}

export function resultsSection({ status, leaderboard, race, shared, tasks }: EvaluationView): Html {
  if (race && !race.extended) return raceSection(race)
  const table = dataTable(
    'Leaderboard',
    leaderboard,
    [
      { title: 'Rank', kind: 'number', cell: ({ rank }) => rank ?? NOTHING, sort: ({ rank }) => rank },
      { title: 'Model', kind: 'name', cell: ({ model }) => modelLabel(model) },
      numberColumn(
        'Score',
        ({ mean }) => mean,
        (mean) => html`<strong>${formatRate(mean, 1)}</strong>`,
      ),
      {
        title: 'Cost per run',
        hint: 'One pass over all tasks',
        cell: ({ graded, costPerRunUsd }) => (graded > 0 ? formatUsd(costPerRunUsd) : NOTHING),
        sort: ({ costPerRunUsd }) => costPerRunUsd,
      },
      { title: '95% interval', kind: 'graphic', cell: intervalCell, sort: ({ interval }) => interval?.[0] ?? null },
      numberColumn('Graded', ({ graded }) => graded, formatInteger),
      numberColumn(
        'Errors',
        ({ errors }) => errors,
        formatInteger,
        'Faults outside the model, which count in no score',
      ),
    ],
    { className: 'standings' },
  )
  const hasRanks = leaderboard.some(({ rank }) => rank !== null)
  return section(status === 'running' ? 'Leaderboard so far' : 'Leaderboard', [
    table,
    hasRanks &&
      isPartial(shared) &&
      note(
        `Ranked models are scored on ${describeShared(shared, tasks.length)}: those that all of them have a grade for.`,
      ),
    leaderboard.some(({ rank }) => rank === null) &&
      note('A model without a rank has too few graded episodes to compare with the others.'),
  ])
}
