// Training on recorded outcomes, a slice at a time: read any evaluations, check each fold, then fit to everything.
import { ApiError, oneOf } from '../../../errors.ts'
import type { Store } from '../../../store/store.ts'
import { crossCheck, FOLDS } from './cross-check.ts'
import { readRows } from './evaluation-rows.ts'
import { billOf, fitRecorded } from './fit-recorded.ts'
import { type Block, SWEEP } from './held-out.ts'
import type { Advance, Learnt, RecordedSource, Run, Stock } from './run.ts'
import { addShard, emptyStock, loadTable, shareKept, type Table } from './table.ts'

export interface RecordedState {
  /** The evaluations that are still to be read, and the place in the first. */
  unread: string[]
  after?: string | undefined
  stock: Stock
  folds: number
  blocks: Block[]
}

export function recordedStart(run: Run<RecordedSource>): RecordedState {
  const { source } = run
  const begun =
    source.kind === 'outcomes'
      ? { unread: [], stock: source.stock }
      : { unread: source.evaluations, stock: emptyStock(run) }
  return { ...begun, folds: 0, blocks: [] }
}

function going(state: RecordedState): Advance<RecordedState> {
  const fitting = state.folds < FOLDS ? 'checking on held-out tasks' : 'fitting'
  const stage = state.unread.length > 0 ? 'reading evaluations' : fitting
  return { state, progress: { finished: state.folds, total: FOLDS + 1, stage } }
}

/** The models that cannot be placed on a curve of cost. */
function unpriced({ candidates, examples }: Table): string[] {
  const unbilled = examples.flatMap((example) =>
    example.outcomes.filter((one) => billOf(one, example, candidates) === null),
  )
  return candidates.filter((_, index) => unbilled.some(({ model }) => model === index)).map(({ id }) => id)
}

async function conclude({ source, seed }: Run<RecordedSource>, table: Table, state: RecordedState): Promise<Learnt> {
  const { tasks, seen, examples, candidates } = table
  const warnings = source.kind === 'outcomes' ? [...source.warnings] : []
  if (shareKept(state.stock) < 1) {
    warnings.push(
      `It learnt from a random ${examples.length} of the ${state.stock.rows} rows, which is all that fits in memory.`,
    )
  }
  const priceless = unpriced(table)
  if (priceless.length > 0) {
    warnings.push(
      `There is neither a cost nor a price for ${oneOf(priceless)}, so there is no curve. Set prices, and train again.`,
    )
  }
  if (tasks === 1) warnings.push('There is only one task, so none could be held out.')
  const trial = { sweep: SWEEP, models: candidates.map(({ id }) => id), blocks: state.blocks, tasks }
  const policy = await fitRecorded(table, seed)
  return { policy, trial: priceless.length === 0 && tasks > 1 ? trial : null, tasks, seen, warnings }
}

export async function advanceRecorded(
  run: Run<RecordedSource>,
  state: RecordedState,
  store: Store,
  cache: Map<string, unknown>,
): Promise<Advance<RecordedState>> {
  const [evaluation, ...later] = state.unread
  if (evaluation !== undefined) {
    const { rows, next } = await readRows(store, evaluation, run.candidates, state.after)
    const stock = await addShard(store, run, state.stock, rows)
    return going({ ...state, stock, after: next, unread: next === undefined ? later : state.unread })
  }
  if (state.stock.rows === 0) {
    const message = "The evaluations have no graded episode of this router's models. Evaluate them first."
    throw new ApiError(422, 'no_outcomes', message)
  }

  const table = (cache.get('table') as Table | undefined) ?? (await loadTable(store, run, state.stock))
  cache.set('table', table)
  if (state.folds === FOLDS || table.tasks === 1) return { learnt: await conclude(run, table, state) }
  const blocks = await crossCheck(table, state.folds, run.seed)
  return going({ ...state, folds: state.folds + 1, blocks: [...state.blocks, ...blocks] })
}
