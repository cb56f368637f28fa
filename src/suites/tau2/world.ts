import type { Side } from '../suite.ts'
import type { CopyOnWriteTable } from './table.ts'
import type { Arguments, Toolkit } from './toolkit.ts'

/** One episode's records, and the tools that act on them. */
export interface World {
  /** By what one row is called: "order". */
  tables: Record<string, Pick<CopyOnWriteTable<unknown>, 'get' | 'overlay'>>
  toolkits: Record<Side, Toolkit>
  /** Matches the fields, as `table.path`, that change only because others do. A diagnosis names those others. */
  sideEffects: RegExp
  /** Set-up steps and assertions, which no model can call. */
  hidden?: Record<string, (args: Arguments) => unknown>
  /** Carries what one side did over to the other side's records. */
  sync?(): void
}

/** Opens a world over records that are shared and never changed. `newId` gives the ids that the original draws at random. */
export type OpenWorld = (newId: () => string) => World
