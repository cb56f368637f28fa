import type { Side } from '../suite.ts'
import type { Arguments, Toolkit } from './toolkit.ts'

/** One episode's records, and the tools that act on them. */
export interface World {
  /** Keyed by the singular name of a row, such as "order". */
  tables: Record<string, Pick<CopyOnWriteTable<unknown>, 'get' | 'overlay'>>
  toolkits: Record<Side, Toolkit>
  /** Matches the fields, as `table.path`, that change only as a side effect. A diagnosis leaves them out. */
  sideEffects: RegExp
  /** Set-up steps and assertions, which no model can call. */
  taskFunctions?: Record<string, (args: Arguments) => unknown>
  /** Propagates changes between the carrier's records and the phone. */
  sync?(): void
}

/** Opens a world over shared, immutable records. `newId` gives the ids that the original generates at random. */
export type OpenWorld = (newId: () => string) => World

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
    return [...new Map([...this.base, ...this.overlay]).values()]
  }
}

/** Indexes rows once, and returns a function that opens a new table over them. */
export function shareRows<Row>(rows: Row[], idOf: (row: Row) => string): () => CopyOnWriteTable<Row> {
  const base = new Map(rows.map((row) => [idOf(row), row]))
  return () => new CopyOnWriteTable(base, idOf)
}
