import { attributes, type Content, type Html, html } from './html.ts'

export interface Column<Row> {
  title: string
  /** What the column means, shown as a tooltip. */
  hint?: string
  cell(row: Row): Content
  /** The value to sort by, where the cell's text will not do. Unknown values go last. */
  sort?(row: Row): number | null
  /** `number` aligns to the right, and `name` heads its row. The first column is a `name` unless it says otherwise. */
  kind?: 'name' | 'number' | 'text' | 'graphic'
}

interface TableOptions<Row> {
  rowClass?(row: Row): string | undefined
  className?: string
}

/** A column that shows a number through `format`, and sorts by the number itself. */
export function numberColumn<Row, Value extends number | null>(
  title: string,
  read: (row: Row) => Value,
  format: (value: Value) => Content,
  hint?: string,
): Column<Row> {
  return { title, hint, cell: (row) => format(read(row)), sort: read }
}

/** Lets a wide block scroll sideways, by keyboard too. */
export function scroller(label: string, content: Content, className = ''): Html {
  return html`<div class="${`scroller ${className}`.trim()}" role="group" aria-label="${label}" tabindex="0">${content}</div>`
}

/** A table that the page's script makes sortable, and filterable once it is long. `label` is for screen readers. */
export function dataTable<Row>(
  label: string,
  rows: readonly Row[],
  columns: (Column<NoInfer<Row>> | false)[],
  { rowClass, className }: TableOptions<Row> = {},
): Html {
  const shown = columns
    .filter((column) => column !== false)
    .map((column, index) => ({ ...column, kind: column.kind ?? (index === 0 ? 'name' : 'number') }))
  const head = shown.map(
    ({ title, hint, kind }) => html`<th scope="col" class="${kind}"${attributes({ title: hint })}>${title}</th>`,
  )
  const tableRow = (row: Row): Html => {
    const cells = shown.map(({ cell, sort, kind }) => {
      const extra = attributes({ class: kind !== 'number' && kind, 'data-sort': sort && (sort(row) ?? '') })
      return kind === 'name' ? html`<th scope="row"${extra}>${cell(row)}</th>` : html`<td${extra}>${cell(row)}</td>`
    })
    return html`<tr${attributes({ class: rowClass?.(row) })}>${cells}</tr>`
  }
  const content = html`<thead><tr>${head}</tr></thead><tbody>${rows.map(tableRow)}</tbody>`
  return scroller(label, html`<table data-sortable${attributes({ class: className })}>${content}</table>`)
}

/** Content that is collapsed until the reader opens it. */
export function disclosure(summary: Content, content: Content): Html {
  return html`<details><summary>${summary}</summary>${content}</details>`
}

/** Terms and their values. Those without a value are left out. */
export function definitionList(entries: [term: string, value: Content][]): Html {
  const known = entries.filter(([, value]) => value !== false && value !== null && value !== undefined && value !== '')
  return html`<dl class="facts">${known.map(([term, value]) => html`<dt>${term}</dt><dd>${value}</dd>`)}</dl>`
}

/** Something that the reader must know before trusting the numbers near it. */
export function caution(content: Content): Html {
  return html`<p class="caution">${content}</p>`
}
