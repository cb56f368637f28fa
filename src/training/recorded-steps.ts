// Training on recorded outcomes, a slice at a time: read any evaluations, check each fold, then fit to everything.
// The first folds hold out whole tasks. If those show no gain, more folds hold out draws of tasks that stay in.
import { ApiError, oneOf } from '../core/errors.ts'
import { type HeldOut, type KnownTasks, type Single, showsGain } from '../routing/router/summary.ts'
import type { Store } from '../store/store.ts'
import { crossCheck, FOLDS, rowsPer } from './cross-check.ts'
import { readRows } from './evaluation-rows.ts'
import { billOf, fitRecorded } from './fit-recorded.ts'
import { type Block, heldOutOf, SWEEP } from './held-out.ts'
import type { Advance, Learnt, RecordedSource, Stock, TrainingInput } from './run.ts'
import { addShard, emptyStock, loadTable, shareKept, type TrainingSet } from './table.ts'

export interface RecordedState {
  /** The evaluations that are still to be read, and the place in the first. */
  unread: string[]
  after?: string | undefined
  stock: Stock
  folds: number
  /** From the folds by task, and from those by draw. */
  blocks: Block[]
  drawBlocks?: Block[]
}

export function recordedStart(run: TrainingInput<RecordedSource>): RecordedState {
  const { source } = run
  const begun =
    source.kind === 'outcomes'
      ? { unread: [], stock: source.stock }
      : { unread: source.evaluations, stock: emptyStock(run) }
  return { ...begun, folds: 0, blocks: [] }
}

function going(state: RecordedState): Advance<RecordedState> {
  const { unread, folds } = state
  const fitting = folds < FOLDS ? 'checking on held-out tasks' : 'fitting'
  const stage = unread.length > 0 ? 'reading evaluations' : fitting
  return { state, progress: { finished: folds, total: (folds > FOLDS ? 2 * FOLDS : FOLDS) + 1, stage } }
}

/** The models that cannot be placed on a curve of cost. */
function unpriced({ candidates, examples }: TrainingSet): string[] {
  const unbilled = examples.flatMap((example) =>
    example.outcomes.filter((one) => billOf(one, example, candidates) === null),
  )
  return candidates.filter((_, index) => unbilled.some(({ model }) => model === index)).map(({ id }) => id)
}

function measure(table: TrainingSet, blocks: Block[], units: number): HeldOut | null {
  if (unpriced(table).length > 0) return null
  return heldOutOf({ sweep: SWEEP, models: table.candidates.map(({ id }) => id), blocks, units })
}

function knownTasksOf(table: TrainingSet, blocks: Block[]): KnownTasks | undefined {
  const drawn = table.examples.filter(({ draw }) => draw !== undefined)
  const draws = rowsPer('draw', drawn).size
  const measured = measure(table, blocks, draws)
  return measured ? { ...measured, tasks: rowsPer('task', drawn).size, draws } : undefined
}

/** Each model's pass rate, with every task counted once. */
function singlesOf({ candidates, examples }: TrainingSet): Single[] {
  const rows = rowsPer('task', examples)
  return candidates.map(({ id }, index) => {
    let [count, passed] = [0, 0]
    for (const { task, outcomes } of examples) {
      const weight = 1 / (rows.get(task) ?? 1)
      for (const outcome of outcomes.filter(({ model }) => model === index)) {
        count += weight
        passed += weight * Number(outcome.passed)
      }
    }
    return { model: id, score: passed / count }
  })
}

async function conclude(
  { source, seed }: TrainingInput<RecordedSource>,
  table: TrainingSet,
  state: RecordedState,
): Promise<Learnt> {
  const { tasks, seen, examples, templates } = table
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
  if (source.kind === 'outcomes' && tasks < examples.length) {
    warnings.push(
      `Rows with one id, or with near-identical prompts, count as one task: the ${examples.length} rows make ${tasks}.`,
    )
  }
  if (tasks === 1) warnings.push('There is only one task, so none could be held out.')
  const knownTasks = knownTasksOf(table, state.drawBlocks ?? [])
  const policy = { ...(await fitRecorded(table, seed)), templates: showsGain(knownTasks) ? templates : undefined }
  const heldOut = measure(table, state.blocks, tasks)
  return { policy, heldOut, knownTasks, singles: singlesOf(table), tasks, seen, warnings }
}

function needsDrawFolds(table: TrainingSet, { blocks }: RecordedState): boolean {
  const hasDraws = table.examples.some(({ draw }) => draw !== undefined)
  return hasDraws && unpriced(table).length === 0 && !showsGain(measure(table, blocks, table.tasks))
}

export async function advanceRecorded(
  run: TrainingInput<RecordedSource>,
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

  const table = (cache.get('table') as TrainingSet | undefined) ?? (await loadTable(store, run, state.stock))
  cache.set('table', table)
  const { folds, blocks, drawBlocks = [] } = state
  if (folds < FOLDS) {
    const checked = table.tasks > 1 ? await crossCheck(table, 'task', folds, run.seed) : []
    return going({ ...state, folds: folds + 1, blocks: [...blocks, ...checked] })
  }
  if (folds === 2 * FOLDS || (folds === FOLDS && !needsDrawFolds(table, state))) {
    return { learnt: await conclude(run, table, state) }
  }
  const checked = await crossCheck(table, 'draw', folds - FOLDS, run.seed)
  return going({ ...state, folds: folds + 1, drawBlocks: [...drawBlocks, ...checked] })
}
