import type { browser as english } from '../en/browser.ts'

const weight = (value: number): string => String(value).replace('.', ',')

export const browser: typeof english = {
  copy: 'Copia',
  copied: 'Copiato',
  cannotCopy: 'Selezionalo per copiarlo',
  reload: 'Ricarica la pagina per aggiornare i risultati.',
  filterRows: (rows) => `Filtra ${rows.toLocaleString('it-IT')} righe`,
  filterOf: (table) => `Filtra: ${table}`,
  weight,
  weights: ({ outcome, cost, latency }) =>
    `I pesi sono ${weight(outcome)} per l’esito, ${weight(cost)} per il costo e ${weight(latency)} per la latenza.`,
  unknown: 'non noto',
  plainNumber: (figure) => figure.replaceAll('.', '').replace(',', '.'),
}
