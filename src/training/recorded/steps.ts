// Training on recorded outcomes, a step at a time: read any evaluations, validate each fold, then fit to everything.
// The first folds hold out whole tasks. If those show no gain, more folds hold out draws of tasks that stay in.

import { oneOf } from '../../core/errors.ts'
import { cached, type JobContext } from '../../jobs/job.ts'
import type { SingleModelScore } from '../../routing/router/summary.ts'
import { type HeldOut, type KnownTasks, showsGain } from '../../routing/router/summary.ts'
import { FOLDS } from '../../scoring/savings/paired-sums.ts'
import { isPartial, MIN_COVERAGE } from '../../scoring/shared-samples.ts'
import { type Block, SWEEP, summariseHeldOut } from '../held-out.ts'
import type { RecordedSource, TableSize, TrainingInput, TrainingResult, TrainingStep, Unfinished } from '../types.ts'
import { rowsPer, singleModelScores, validateFold } from './cross-validate.ts'
import { readEvaluationRows } from './evaluation-rows.ts'
import { fitRecorded, unpricedModels } from './fit.ts'
import { readLiveRows, requireBothArms } from './live-rows.ts'
import { replayCascades } from './replay.ts'
import { addShard, EMPTY_TABLE, loadTable, type OutcomeRow, samplingRate, type TrainingTable } from './table.ts'

type Input = TrainingInput<RecordedSource>

export interface RecordedState {
  /** The evaluations, or the trials, that are still to be read, and the cursor in the first. */
  unread: string[]
  after?: string | undefined
  stock: TableSize
  folds: number
  /** From the folds by task, and from those by draw. */
  blocks: Block[]
  drawBlocks?: Block[]
}

export function initialState({ source }: Input): RecordedState {
  if (source.kind === 'outcomes') return { unread: [], stock: source.stock, folds: 0, blocks: [] }
  const unread = source.kind === 'live' ? source.trials.map(({ id }) => id) : source.evaluations
  return { unread, stock: EMPTY_TABLE, folds: 0, blocks: [] }
}

function withProgress(state: RecordedState): Unfinished<RecordedState> {
  const { unread, folds } = state
  const fitting = folds < FOLDS ? 'checking on held-out tasks' : 'fitting'
  const stage = unread.length > 0 ? 'reading episodes' : fitting
  return { state, progress: { finished: folds, total: (folds > FOLDS ? 2 * FOLDS : FOLDS) + 1, stage } }
}

function summariseBlocks(table: TrainingTable, blocks: Block[], units: number): HeldOut | null {
  if (unpricedModels(table).length > 0) return null
  return summariseHeldOut({ sweep: SWEEP, models: table.candidates.map(({ id }) => id), blocks, units })
}

function summariseKnownTasks(table: TrainingTable, blocks: Block[]): KnownTasks | undefined {
  const drawn = table.examples.filter(({ draw }) => draw !== undefined)
  const draws = rowsPer('draw', drawn).size
  const measured = summariseBlocks(table, blocks, draws)
  return measured ? { ...measured, tasks: rowsPer('task', drawn).size, draws } : undefined
}

/** What was left out of the table, or counted together, whatever is then fitted to it. */
export function sourceWarnings({ source }: Input, table: TrainingTable, size: TableSize): string[] {
  const { tasks, examples, shared } = table
  return [
    ...(source.kind !== 'evaluations' ? source.warnings : (source.outdated ?? []).map(({ reason }) => reason)),
    (samplingRate(size) < 1 || table.isSample) &&
      `It learnt from a random ${examples.length} of the ${size.rows} rows, which is all that fits in memory.`,
    shared &&
      shared.models.size > 1 &&
      isPartial(shared) &&
      `Models are compared on the ${shared.samples} of ${shared.plannedSamples} prompts that they all have a grade for.`,
    source.kind === 'outcomes' &&
      tasks < examples.length &&
      `Rows with one id, or with near-identical prompts, count as one task: the ${examples.length} rows make ${tasks}.`,
    tasks === 1 && 'There is only one task, so none could be held out.',
  ].filter((warning) => typeof warning === 'string')
}

function warningsOf(input: Input, table: TrainingTable, size: TableSize, unranked: string[]): string[] {
  const unpriced = unpricedModels(table)
  return [
    ...sourceWarnings(input, table, size),
    unranked.length > 0 &&
      `It gave no score to ${oneOf(unranked)}, for a grade on too few of the tasks that the others have.`,
    unpriced.length > 0 &&
      `There is neither a cost nor a price for ${oneOf(unpriced)}, so there is no curve. Set prices, and train again.`,
  ].filter((warning) => typeof warning === 'string')
}

/** Beside a complete model, one with few rows gets no score, since they may have been picked by their results. */
function rankedScores(table: TrainingTable, size: TableSize): SingleModelScore[] {
  const isSparse = Math.max(...size.outcomes) < MIN_COVERAGE * size.rows
  return singleModelScores(table).filter(({ model }) => isSparse || (table.shared?.models.has(model) ?? true))
}

async function finish(input: Input, table: TrainingTable, state: RecordedState): Promise<TrainingResult> {
  const { source, candidates } = input
  const { tasks, seen } = table
  const singles = rankedScores(table, state.stock)
  const hasScore = (id: string): boolean => singles.some(({ model }) => model === id)
  const unranked = candidates.map(({ id }) => id).filter((id, index) => state.stock.outcomes[index] && !hasScore(id))
  const outdated = source.kind === 'evaluations' ? (source.outdated ?? []).map(({ model }) => model) : []
  const heldOut = summariseBlocks(table, state.blocks, tasks)
  const knownTasks = summariseKnownTasks(table, state.drawBlocks ?? [])
  const policy = {
    ...(await fitRecorded(table, input.seed)),
    coverage: showsGain(heldOut) ? table.coverage : undefined,
    templates: showsGain(knownTasks) ? table.templates : undefined,
    rejected: [...unranked, ...outdated],
  }
  const warnings = warningsOf(input, table, state.stock, unranked)
  return { policy, heldOut, knownTasks, singles, tasks, seen, warnings }
}

function needsDrawFolds(table: TrainingTable, { blocks }: RecordedState): boolean {
  const hasDraws = table.examples.some(({ draw }) => draw !== undefined)
  return hasDraws && unpricedModels(table).length === 0 && !showsGain(summariseBlocks(table, blocks, table.tasks))
}

/** The input as the table is read: with the models that are needed to replay its cascades, after its own. */
function withReplayModels(input: Input): Input {
  return { ...input, candidates: [...input.candidates, ...(input.replay?.models ?? [])] }
}

function readRows(
  input: Input,
  { services }: JobContext,
  id: string,
  after: string | undefined,
): Promise<{ rows: OutcomeRow[]; next: string | undefined }> | undefined {
  const { source, candidates } = withReplayModels(input)
  if (source.kind === 'outcomes') return undefined
  if (source.kind === 'live') return readLiveRows(services, source, id, candidates, after)
  const skipped = (source.outdated ?? []).flatMap((one) => (one.evaluation === id ? one.model : []))
  return readEvaluationRows(services.store, id, candidates, skipped, after, source.evaluations)
}

/** Reads some more of the source's episodes. Undefined once there is no more to read. */
export async function readMore(
  input: Input,
  job: JobContext,
  state: RecordedState,
): Promise<Unfinished<RecordedState> | undefined> {
  const [id, ...later] = state.unread
  const read = id === undefined ? undefined : await readRows(input, job, id, state.after)
  if (!read) return undefined
  const { rows, next } = read
  const { store } = job.services
  const stock = await addShard(store, input, state.stock, rows)
  return withProgress({ ...state, stock, after: next, unread: next === undefined ? later : state.unread })
}

export function tableOf(input: Input, job: JobContext, { stock }: RecordedState): Promise<TrainingTable> {
  return cached(job, 'table', async () => {
    if (input.source.kind === 'live') requireBothArms(input.source, input.candidates, stock)
    const table = await loadTable(job.services.store, withReplayModels(input), stock)
    return input.replay ? replayCascades(table, input, input.replay) : table
  })
}

/** Validates the next fold, or after the last one fits the policy. */
export async function advanceFit(
  input: Input,
  table: TrainingTable,
  state: RecordedState,
): Promise<TrainingStep<RecordedState>> {
  const { seed } = input
  const { folds, blocks, drawBlocks = [] } = state
  if (folds < FOLDS) {
    const added = table.tasks > 1 ? await validateFold(table, 'task', folds, seed) : []
    return withProgress({ ...state, folds: folds + 1, blocks: [...blocks, ...added] })
  }
  if (folds === 2 * FOLDS || (folds === FOLDS && !needsDrawFolds(table, state))) {
    return { trained: await finish(input, table, state) }
  }
  const added = await validateFold(table, 'draw', folds - FOLDS, seed)
  return withProgress({ ...state, folds: folds + 1, drawBlocks: [...drawBlocks, ...added] })
}

export async function advanceRecorded(
  input: Input,
  job: JobContext,
  state = initialState(input),
): Promise<TrainingStep<RecordedState>> {
  return (await readMore(input, job, state)) ?? advanceFit(input, await tableOf(input, job, state), state)
}
