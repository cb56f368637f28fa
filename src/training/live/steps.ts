// Training on live rollouts, a step at a time: play groups and refit, then measure the policy on held-out draws.
// A draw of a task that it learnt from says nothing about new tasks, so the first of each such task is also played by a
// policy fitted to the other folds. Every task is then held out once, and the final policy still learns from them all.

import { ApiError, BudgetError } from '../../core/errors.ts'
import type { JobContext } from '../../jobs/job.ts'
import type { ModelRecord, RouterSpec } from '../../models/spec.ts'
import { createHost } from '../../routing/context.ts'
import { type Policy, readPolicy, writePolicy } from '../../routing/router/policy.ts'
import { wordsOf } from '../../routing/router/prompt-words.ts'
import { fingerprintsOf, type TaskVariant } from '../../routing/router/seen.ts'
import { resolveMembers } from '../../routing/router/state.ts'
import { countFeatures, MAX_FEATURES_IN_MEMORY } from '../../routing/router/vocabulary.ts'
import { FOLDS } from '../../scoring/savings/paired-sums.ts'
import { getBlob, putBlob } from '../../store/blobs.ts'
import { loadSuite } from '../../suites/catalog.ts'
import type { Block } from '../held-out.ts'
import { type RolloutSource, scratchKey, type TrainingInput, type TrainingResult, type TrainingStep } from '../types.ts'
import { fitRollouts, type RolloutGroup } from './fit.ts'
import { type HeldOutDraw, type PlayedDraw, scoresFromLearning, summariseLive } from './results.ts'
import { playGroup, playHeldOut, type RolloutBatch, type RolloutSetup } from './rollouts.ts'
import { scheduleOf } from './schedule.ts'

/** The share of the budget that goes to learning. The rest measures what was learnt. */
const LEARNING_SHARE = 0.55

/** Learning ends at this many characters of stored groups, all of which a fit holds in memory. */
const MAX_STORED = 12_000_000
const MAX_FAULTS_IN_A_ROW = 3

export interface LiveState {
  /** The groups played, their size as stored, and how many of them the latest policy was fitted to. */
  groups: number
  stored: number
  fitted: number
  /** Of all their turns. Missing in a job that release 0.1.0 began. */
  features?: number
  /** One for each held-out draw that has been played. */
  blocks: Block[]
  spent: number
  faults: number
  /** Nothing more can be played: the budget has refused a call, or else there is a `failure`. */
  stopped: boolean
  failure?: string | undefined
}

const INITIAL_STATE: LiveState = { groups: 0, stored: 0, fitted: 0, blocks: [], spent: 0, faults: 0, stopped: false }

/** Where a training's working data is stored. */
type Scratch = Pick<RolloutSetup, 'input' | 'host'>

const save = ({ input, host }: Scratch, name: string, text: string): Promise<void> =>
  putBlob(host.store, scratchKey(input, name), text)
const load = ({ input, host }: Scratch, name: string): Promise<string | undefined> =>
  getBlob(host.store, scratchKey(input, name))

async function loadRequired(at: Scratch, name: string): Promise<string> {
  const text = await load(at, name)
  if (text !== undefined) return text
  throw new Error('The rollouts are gone, because a later training of this router has finished.')
}

async function loadGroups(at: Scratch, indices: Iterable<number>): Promise<RolloutGroup[]> {
  const groups: RolloutGroup[] = []
  for (const index of indices) groups.push(JSON.parse(await loadRequired(at, `group/${index}`)))
  return groups
}

async function fitAndSave(at: Scratch, name: string, groups: Iterable<number>): Promise<void> {
  await save(at, name, writePolicy(await fitRollouts(at.input, await loadGroups(at, groups))))
}

/** Returns a function that gives a draw's task as a number, which near-identical tasks share. */
function taskNumbering({ tasks, taskGroups }: RolloutSource): (draw: TaskVariant) => number {
  const numbers = new Map(tasks.map((task, index) => [task, taskGroups?.[index] ?? index]))
  return ({ task }) => numbers.get(task) ?? 0
}

/** If the next held-out draw is the first of a task that was learnt from: that task's fold, and the groups outside it. */
function nextFold({ input, schedule }: RolloutSetup, state: LiveState): { name: string; groups: number[] } | undefined {
  const taskOf = taskNumbering(input.source)
  const learnt = schedule.groups.slice(0, state.groups).map(taskOf)
  const tasks = [...new Set(learnt)]
  const earlier = schedule.heldOut.slice(0, state.blocks.length + 1).map(taskOf)
  const task = earlier.pop() ?? -1
  if (tasks.length < 2 || !tasks.includes(task) || earlier.includes(task)) return undefined
  const fold = tasks.indexOf(task) % FOLDS
  const groups = learnt.flatMap((other, index) => (tasks.indexOf(other) % FOLDS === fold ? [] : [index]))
  return { name: `fold/${fold}`, groups }
}

function fitsInMemory({ stored, features = 0 }: LiveState): boolean {
  return stored < MAX_STORED && features < MAX_FEATURES_IN_MEMORY
}

function mayLearn(state: LiveState, { budget }: RolloutSource): boolean {
  const { groups, blocks, stopped, spent } = state
  const afterOneMore = groups === 0 ? 0 : spent + spent / groups
  return !stopped && blocks.length === 0 && fitsInMemory(state) && afterOneMore <= LEARNING_SHARE * budget
}

function stateAfter(state: LiveState, { spent, stopped, fault }: RolloutBatch<unknown>): LiveState {
  const faults = fault ? state.faults + 1 : 0
  const givesUp = faults === MAX_FAULTS_IN_A_ROW || (faults > 0 && state.groups === 0)
  const outage = new ApiError(502, 'rollouts_failed', `Every episode ends in an error. The last: ${fault}`)
  const stop = stopped ?? (givesUp ? outage : undefined)
  const failure = stop instanceof BudgetError ? undefined : stop?.message
  // Rollouts are paid for, so once they have made a policy, a failure only cuts the training short.
  if (stop && (failure ? state.fitted : state.groups) === 0) throw stop
  return { ...state, spent: state.spent + spent, stopped: Boolean(stop), failure, faults }
}

async function learn(setup: RolloutSetup, draw: TaskVariant, state: LiveState): Promise<LiveState> {
  const batch = await playGroup(setup, draw, state.groups)
  const next = stateAfter(state, batch)
  if (next.stopped) return next
  const text = JSON.stringify(batch.result)
  await save(setup, `group/${state.groups}`, text)
  const views = batch.result.episodes.flatMap(({ turns }) => turns.map(({ view }) => view))
  const features = (state.features ?? 0) + countFeatures(views)
  return { ...next, groups: state.groups + 1, stored: state.stored + text.length, features }
}

async function measure(setup: RolloutSetup, draw: TaskVariant, state: LiveState): Promise<LiveState> {
  const fold = nextFold(setup, state)
  const foldPolicy = fold && (await load(setup, fold.name))
  if (fold && !foldPolicy) {
    await fitAndSave(setup, fold.name, fold.groups)
    return state
  }
  const number = state.blocks.length
  const batch = await playHeldOut(setup, draw, number, foldPolicy ? readPolicy(foldPolicy) : undefined)
  const { block, opening } = batch.result
  await save(setup, `opening/${number}`, opening)
  return { ...stateAfter(state, batch), blocks: batch.stopped ? state.blocks : [...state.blocks, block] }
}

async function finish(setup: RolloutSetup, state: LiveState, policy: Policy): Promise<TrainingResult> {
  const { schedule } = setup
  const { source, candidates } = setup.input
  const taskOf = taskNumbering(source)
  const groups = await loadGroups(setup, new Array(state.groups).keys())
  const seen = new Set<number>()
  const learnt: PlayedDraw[] = []
  for (const [index, draw] of schedule.groups.slice(0, state.groups).entries()) {
    const fingerprints = fingerprintsOf(source.suite, draw)
    if (seen.has(fingerprints[0])) continue
    for (const fingerprint of fingerprints) seen.add(fingerprint)
    learnt.push({ task: taskOf(draw), words: wordsOf(groups[index]?.episodes[0]?.turns[0]?.view.request ?? '') })
  }
  const heldOut: HeldOutDraw[] = []
  for (const [index, draw] of schedule.heldOut.slice(0, state.blocks.length).entries()) {
    const opening = (await load(setup, `opening/${index}`)) ?? ''
    heldOut.push({ task: taskOf(draw), words: wordsOf(opening), block: state.blocks[index] ?? [] })
  }
  const models = candidates.map(({ id }) => id)
  const results = summariseLive(policy, models, learnt, heldOut)
  const singles =
    results.singles.length > 0 ? results.singles : scoresFromLearning(groups.flatMap((one) => one.episodes))
  const rejected = policy.models.map(({ id }) => id).filter((id) => !singles.some(({ model }) => model === id))

  const complete = state.groups === schedule.groups.length && state.blocks.length === schedule.heldOut.length
  const cause = fitsInMemory(state) ? 'The budget' : 'Memory'
  const played = `${state.groups} of ${schedule.groups.length} groups and ${state.blocks.length} of ${schedule.heldOut.length} held-out draws`
  const warning = state.failure ? `It stopped after ${played}. ${state.failure}` : `${cause} allowed ${played}.`
  const warnings = complete ? [] : [warning]
  return { ...results, policy: { ...results.policy, rejected }, singles, seen: [...seen], warnings }
}

export async function advanceLive(
  input: TrainingInput<RolloutSource>,
  router: ModelRecord<RouterSpec>,
  job: JobContext,
  state = INITIAL_STATE,
): Promise<TrainingStep<LiveState>> {
  const { source, candidates } = input
  const host = createHost(job.services, source.pins, 'training')
  const schedule = scheduleOf(source, input.seed)
  const toLearn = mayLearn(state, source) ? schedule.groups[state.groups] : undefined
  const withProgress = (next: LiveState): TrainingStep<LiveState> => {
    const total = (toLearn ? schedule.groups.length : state.groups) + schedule.heldOut.length
    const stage = toLearn ? 'playing rollouts' : 'checking on held-out tasks'
    return { state: next, progress: { finished: next.groups + next.blocks.length, total, stage } }
  }

  // Each fit starts afresh from all groups, so it refits only when their number has doubled, and at the end.
  if (state.groups >= (toLearn ? Math.max(8, 2 * state.fitted) : state.fitted + 1)) {
    await fitAndSave({ input, host }, 'policy', new Array(state.groups).keys())
    return withProgress({ ...state, fitted: state.groups })
  }
  const policy = state.fitted > 0 ? readPolicy(await loadRequired({ input, host }, 'policy')) : undefined
  const ids = candidates.map(({ id }) => id)
  const suite = await loadSuite(host.store, source.suite, source.suiteVersion)
  const setup = { input, router, job, host, members: await resolveMembers(host, ids), policy, suite, schedule }
  if (toLearn) return withProgress(await learn(setup, toLearn, state))

  if (!policy) throw new Error('Learning ended before any group was played.')
  const toMeasure = state.stopped ? undefined : schedule.heldOut[state.blocks.length]
  if (toMeasure) return withProgress(await measure(setup, toMeasure, state))
  return { trained: await finish(setup, state, policy) }
}
