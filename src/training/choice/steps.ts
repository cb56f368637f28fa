// A training with a goal, a step at a time: read the table, try each design on nested folds, and fit the one chosen.

import { ApiError, quote } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { cached, type JobContext } from '../../jobs/job.ts'
import { showsGain } from '../../routing/router/summary.ts'
import { ChainSearch } from '../../scoring/savings/chains.ts'
import { chainTrials, choose, type Design, type Trial } from '../../scoring/savings/choose.ts'
import { MIN_CLUSTERS } from '../../scoring/savings/margins.ts'
import { SPLITS } from '../../scoring/savings/nested-folds.ts'
import { hasEvidence } from '../../scoring/savings/outcomes.ts'
import { type Saving, savingOf } from '../../scoring/savings/saving.ts'
import { type SharedRows, sharedRowsOf, withCascades } from '../recorded/shared-rows.ts'
import { advanceFit, initialState, type RecordedState, readMore, tableOf } from '../recorded/steps.ts'
import type { TrainingTable } from '../recorded/table.ts'
import type { Goal, RecordedSource, TrainingInput, Unfinished } from '../types.ts'
import { memberCascadeOf } from './member-cascades.ts'
import { type ChainResult, chainResult, type RouterResult, routerResult } from './results.ts'
import { addSplit, cascadesForRouter, ROUTER_CASCADES, untriedRouters } from './router-trials.ts'

type Input = TrainingInput<RecordedSource> & { goal: Goal }

export interface ChoiceState {
  recorded: RecordedState
  /** The trials of each kind of router, and how many of the splits they hold. */
  routers?: Trial[][]
  splits: number
}

type Step = Unfinished<ChoiceState> | ChainResult | RouterResult

interface Chains {
  shared: SharedRows
  search: ChainSearch
  trials: Trial[]
}

function tryChains(table: TrainingTable, { goal: { accepts, within }, seed }: Input): Chains | undefined {
  const shared = sharedRowsOf(table, seed)
  if (!shared) return undefined
  const search = new ChainSearch(shared.matrix)
  return { shared, search, trials: chainTrials(search, accepts, within) }
}

/** A cascade that could only ever be one model is a mistake in the records, not a finding. */
function requireEvidence(chains: Chains | undefined, { router, goal }: Input): Chains {
  if (!chains) {
    const message = `There is no task on which all the models of ${quote(router)} have an outcome and a cost. Evaluate them together, and set their prices.`
    throw new ApiError(422, 'no_shared_tasks', message)
  }
  const [accept = 'agree'] = goal.accepts
  if (chains.shared.matrix.columns.some((column) => hasEvidence(column, accept))) return chains
  const messages = {
    agree:
      'No model has an answer in 90% of its outcomes, so agreement cannot be worked out. Give each outcome its "answer", ' +
      'or evaluate again: an evaluation keeps it for episodes of one turn. For longer ones, use --accept verify.',
    verify:
      'No model has a verdict of your check in 90% of its outcomes. Give each outcome its "verified", or evaluate again ' +
      "with a suite's `verify` or a program's --verify.",
  }
  throw new ApiError(422, accept === 'agree' ? 'no_answers' : 'no_verdicts', messages[accept])
}

function routersToTry({ shared: { matrix }, trials }: Chains, { goal, candidates }: Input): Trial[][] {
  if (goal.kind !== 'auto' || matrix.tasksOfCluster.length < MIN_CLUSTERS || matrix.models.length < 2) return []
  const hasCascades = trials.some(
    ({ design }) => design.kind === 'chain' && design.accept === 'agree' && design.maxLength > 1,
  )
  const hasRoom = candidates.length + ROUTER_CASCADES <= LIMITS.members
  return hasCascades && hasRoom ? [untriedRouters(false), untriedRouters(true)] : [untriedRouters(false)]
}

interface Decision {
  design: Design | undefined
  saving: Saving
}

function decide({ search, trials: chains }: Chains, routers: Trial[][], { within }: Goal): Decision {
  const trials = [...chains, ...routers.flat()]
  const choice = choose(search, trials, within)
  return { design: choice.design, saving: savingOf(search, trials, choice, within) }
}

/** Fits a router as any other training does, and gives it the preferences that were chosen. */
async function advanceRouter(
  input: Input,
  job: JobContext,
  state: ChoiceState,
  chains?: Chains,
  decision?: Decision,
): Promise<Step> {
  const overCascades = decision?.design?.kind === 'router' && decision.design.overCascades
  const members = chains && overCascades ? cascadesForRouter(chains.search, input.goal.within, []) : []
  const cascades = chains ? members.map((chain) => memberCascadeOf(input, chains.shared, chain)) : []
  const table =
    chains && cascades.length > 0 ? withCascades(chains.shared, cascades) : await tableOf(input, job, state.recorded)
  const step = await advanceFit(input, table, state.recorded)
  if ('state' in step) return { ...step, state: { ...state, recorded: step.state } }
  // A router sets its policy aside unless it gains over a random mix, so it would not do what was measured.
  if (decision?.design?.kind === 'router' && !showsGain(step.trained.heldOut)) {
    const recorded = { ...state.recorded, folds: 0, blocks: [], drawBlocks: [] }
    return { state: { ...state, recorded, routers: [] }, progress: { finished: 0, total: 1, stage: 'choosing' } }
  }
  return routerResult(step.trained, { ...decision, cascades })
}

export async function advanceChoice(
  input: Input,
  job: JobContext,
  state: ChoiceState = { recorded: initialState(input), splits: 0 },
): Promise<Step> {
  const { goal, seed } = input
  const reading = await readMore(input, job, state.recorded)
  if (reading) return { ...reading, state: { ...state, recorded: reading.state } }
  const table = await tableOf(input, job, state.recorded)
  const tried = await cached(job, 'chains', () => tryChains(table, input))
  const chains = goal.kind === 'cascade' || goal.accepts.length === 1 ? requireEvidence(tried, input) : tried
  if (!chains) return advanceRouter(input, job, state)

  const { routers = routersToTry(chains, input), splits } = state
  const leftOut = SPLITS[splits]
  if (leftOut && routers.length > 0) {
    const added: Trial[][] = []
    for (const trials of routers) added.push(await addSplit(trials, { ...chains, leftOut, within: goal.within, seed }))
    const progress = { finished: splits + 1, total: SPLITS.length + 1, stage: 'trying designs on held-out tasks' }
    return { state: { ...state, routers: added, splits: splits + 1 }, progress }
  }
  const decision = decide(chains, routers, goal)
  const kind = decision.saving.chosen?.kind
  if (goal.kind === 'auto' && kind !== 'agree' && kind !== 'verify')
    return advanceRouter(input, job, state, chains, decision)
  return chainResult(input, { table, size: state.recorded.stock, shared: chains.shared }, decision.saving)
}
