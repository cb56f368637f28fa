import { isRandomized } from '../../src/core/live-episode.ts'
import { NOTHING } from '../../src/core/rates.ts'
import { sum } from '../../src/scoring/statistics.ts'
import type { ArmRecord } from '../../src/scoring/trial/results.ts'
import type { Section } from '../analysis.ts'
import { count, formatCost, formatInteger, percent } from '../components/format.ts'
import { html } from '../components/html.ts'
import { modelLabel } from '../components/labels.ts'
import { dataTable, numberColumn } from '../components/table.ts'
import type { TrialSnapshot } from './snapshot.ts'

export function costCell({ episodes, costPerEpisode }: ArmRecord): string {
  return episodes > 0 ? formatCost(costPerEpisode) : NOTHING
}

export function armsSection(trial: TrialSnapshot): Section {
  const { arms, totals } = trial
  const table = dataTable('The arms', arms, [
    { title: 'Model', cell: ({ arm }) => html`${modelLabel(trial[arm])} <span class="tag">${arm}</span>` },
    numberColumn('Passed', ({ passRate }) => passRate, percent, 'Of the episodes with an outcome or an error'),
    { title: 'Cost per episode', cell: costCell, sort: ({ costPerEpisode }) => costPerEpisode },
    numberColumn('Episodes', ({ episodes }) => episodes, formatInteger),
    numberColumn('No outcome', ({ episodes, graded }) => episodes - graded, formatInteger, 'Not reported, or not yet'),
    numberColumn('Errors', ({ errors }) => errors, formatInteger, 'The candidate’s, which count as failures'),
  ])
  const fixed = sum(totals.filter((row) => !isRandomized(row)).map(({ episodes }) => episodes))
  const hasShares = new Set(totals.map(({ share }) => share)).size > 1
  const notes = [
    hasShares &&
      'The share has changed, so these totals are of different times. The verdict and the saving compare the arms within each share. ',
    fixed > 0 && `They leave out the ${count(fixed, 'episode')} that came while one arm had all the traffic.`,
  ]
  return { id: 'arms', title: 'The arms', body: html`${table}${hasShares && html`<p class="note">${notes}</p>`}` }
}
