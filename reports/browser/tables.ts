import { language, words } from './words.ts'

const FILTER_FROM_ROWS = 16

/** A cell's number if it has one, null if it is unknown, or else its text. */
function sortKey(cell: HTMLTableCellElement | undefined): number | string | null {
  const text = (cell?.dataset.sort ?? cell?.textContent ?? '').trim()
  if (['', '–', words.unknown].includes(text)) return null
  const figure = cell?.dataset.sort ?? words.plainNumber(text.replace(/[$%]/g, '').replace('−', '-'))
  const number = Number(figure)
  return Number.isNaN(number) ? text : number
}

function sortBy(table: HTMLTableElement, heading: HTMLTableCellElement): void {
  const direction = heading.ariaSort === 'ascending' ? -1 : 1
  for (const other of table.querySelectorAll('[aria-sort]')) other.removeAttribute('aria-sort')
  heading.ariaSort = direction === 1 ? 'ascending' : 'descending'
  const [body] = table.tBodies
  const keyed = [...(body?.rows ?? [])].map((row) => ({ row, key: sortKey(row.cells[heading.cellIndex]) }))
  keyed.sort(({ key: first }, { key: second }) => {
    if (first === null || second === null) return Number(first === null) - Number(second === null)
    if (typeof first === 'number' && typeof second === 'number') return direction * (first - second)
    return direction * String(first).localeCompare(String(second), language, { numeric: true })
  })
  body?.append(...keyed.map(({ row }) => row))
}

export function addSorting(): void {
  for (const table of document.querySelectorAll<HTMLTableElement>('table[data-sortable]')) {
    if (table.rows.length < 3) continue
    for (const heading of table.tHead?.rows[0]?.cells ?? []) {
      const button = document.createElement('button')
      button.append(...heading.childNodes)
      button.addEventListener('click', () => sortBy(table, heading))
      heading.append(button)
    }
  }
}

export function addFilters(): void {
  for (const table of document.querySelectorAll<HTMLTableElement>('.scroller > table')) {
    const rows = [...(table.tBodies[0]?.rows ?? [])]
    if (rows.length <= FILTER_FROM_ROWS) continue
    const input = Object.assign(document.createElement('input'), {
      type: 'search',
      className: 'filter',
      placeholder: words.filterRows(rows.length),
      ariaLabel: words.filterOf(table.parentElement?.ariaLabel ?? ''),
    })
    input.addEventListener('input', () => {
      const wanted = input.value.trim().toLowerCase()
      for (const row of rows) row.hidden = !row.textContent?.toLowerCase().includes(wanted)
    })
    table.parentElement?.before(input)
  }
}
