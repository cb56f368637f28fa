/**
 * One episode's view of some records: a base that all episodes share, and the rows that this one has replaced.
 * Rows are never changed in place, so a tool that fails before it calls `set` has changed nothing.
 */
export class CopyOnWriteTable<Row> {
  readonly overlay = new Map<string, Row>()

  constructor(
    readonly base: ReadonlyMap<string, Row>,
    private readonly idOf: (row: Row) => string,
  ) {}

  get(id: unknown): Row | undefined {
    return typeof id === 'string' ? (this.overlay.get(id) ?? this.base.get(id)) : undefined
  }

  set(row: Row): Row {
    this.overlay.set(this.idOf(row), row)
    return row
  }

  /** Every row in the order of the file, and new ones last. */
  rows(): Row[] {
    const known = Array.from(this.base, ([id, row]) => this.overlay.get(id) ?? row)
    const added = [...this.overlay].filter(([id]) => !this.base.has(id))
    return [...known, ...added.map(([, row]) => row)]
  }
}

/** Indexes rows once, and returns a way to open any number of tables over them. */
export function shareRows<Row>(rows: Row[], idOf: (row: Row) => string): () => CopyOnWriteTable<Row> {
  const base = new Map(rows.map((row) => [idOf(row), row]))
  return () => new CopyOnWriteTable(base, idOf)
}
