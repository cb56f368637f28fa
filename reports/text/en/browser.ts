// The words of the page's script, which bundles this file. So it imports only types.

import type { ByAxis } from '../../components/weights.ts'

export const browser = {
  copy: 'Copy',
  copied: 'Copied',
  cannotCopy: 'Select it to copy',
  reload: 'Reload the page for newer results.',
  filterRows: (rows: number): string => `Filter ${rows.toLocaleString('en-US')} rows`,
  filterOf: (table: string): string => `Filter: ${table}`,
  weight: (value: number): string => String(value),
  weights: ({ outcome, cost, latency }: ByAxis): string =>
    `The weights are ${outcome} on outcome, ${cost} on cost and ${latency} on latency.`,
  unknown: 'unknown',
  /** A cell's figure as JavaScript writes one. */
  plainNumber: (figure: string): string => figure.replaceAll(',', ''),
}
