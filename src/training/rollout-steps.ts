// Training on live rollouts, a slice at a time: play groups and refit, then measure the policy on held-out draws.
// A draw of a task that it learnt from says nothing of new tasks, so the first of each such task is also played by a
// policy fitted to the other folds. Every task is then held out once, and the final policy still learns from them all.

import { ApiError, BudgetError } from '../core/errors.ts'
import type { JobContext } from '../jobs/job.ts'
import type { ModelRecord, RouterSpec } from '../models/spec.ts'
import type { Policy } from '../routing/router/policy.ts'
import { readPolicy, writePolicy } from '../routing/router/policy-blob.ts'
import { wordsOf } from '../routing/router/prompt-words.ts'
import { fingerprintsOf, type TaskVariant } from '../routing/router/seen.ts'
import { resolveMembers } from '../routing/router/state.ts'
import { featuresIn, MAX_FEATURES_HELD } from '../routing/router/vocabulary.ts'
import { getBlob, putBlob } from '../store/blobs.ts'
import { scratchOf } from '../store/policies.ts'
import type { Store } from '../store/store.ts'
import { loadSuite } from '../suites/catalog.ts'
import { FOLDS } from './cross-check.ts'
import { fitRollouts, type Group } from './fit-rollouts.ts'
import type { Block } from './held-out.ts'
import { findingsOf, type PlayedDraw, type PlayedTrial, SHORT_SWEEP } from './rollout-findings.ts'
import { playGroup, playTrial, type RolloutBatch, type RolloutSetup } from './rollouts.ts'
import type { Advance, Learnt, RolloutSource, TrainingInput } from './run.ts'
import { type Schedule, scheduleOf } from './schedule.ts'

/** The share of the budget that goes to learning. The rest measures what was learnt. */
const LEARNING_SHARE = 0.55

/** Learning ends at this many characters of stored groups, all of which a fit holds in memory. */
const MAX_STORED = 12_000_000
const MAX_FAULTS_IN_A_ROW = 3

export interface RolloutState {
  /** The groups played, their size as stored, and how many of them the latest policy was fitted to. */
  groups: number
  stored: number
  fitted: number
  /** Of all their turns. Missing in a job that an earlier release began. */
  features?: number
  blocks: Block[]
  spent: number
  faults: number
  /** Nothing more can be played: the budget has refused a call, or else there is a `failure`. */
  stopped: boolean
  failure?: string | undefined
}

export const ROLLOUT_START: RolloutState = {
  groups: 0,
  stored: 0,
  fitted: 0,
  blocks: [],
  spent: 0,
  faults: 0,
  stopped: false,
}

async function need(store: Store, key: string): Promise<string> {
  const text = await getBlob(store, key)
  if (text === undefined)
    throw new Error('The rollouts are gone, because a later training of this router has finished.')
  return text
}

const keyOf = ({ router, id }: TrainingInput, name: string): string => `${scratchOf(router, id)}${name}`

async function readGroup(store: Store, run: TrainingInput, index: number): Promise<Group> {
  return JSON.parse(await need(store, keyOf(run, `group/${index}`)))
}

/** Fits a policy to the groups with these numbers, and stores it under this name. */
async function fit(store: Store, run: TrainingInput, name: string, groups: Iterable<number>): Promise<void> {
  const played: Group[] = []
  for (const index of groups) played.push(await readGroup(store, run, index))
  await putBlob(store, keyOf(run, name), writePolicy(await fitRollouts(run.candidates, played, run.seed)))
}

/** Gives a draw's task as a number, which near-identical tasks share. */
function taskNumbering({ tasks, taskGroups }: RolloutSource): (draw: TaskVariant) => number {
  const numbers = new Map(tasks.map((task, index) => [task, taskGroups?.[index] ?? index]))
  return ({ task }) => numbers.get(task) ?? 0
}

/** The fold that holds out the next trial's task, with the groups outside it, if the trial needs a policy of its own. */
function foldOfTrial(
  source: RolloutSource,
  schedule: Schedule,
  state: RolloutState,
): { name: string; groups: number[] } | undefined {
  const taskOf = taskNumbering(source)
  const learnt = schedule.groups.slice(0, state.groups).map(taskOf)
  const tasks = [...new Set(learnt)]
  const [task = -1, ...earlier] = schedule.trials
    .slice(0, state.blocks.length + 1)
    .map(taskOf)
    .reverse()
  if (tasks.length < 2 || !tasks.includes(task) || earlier.includes(task)) return undefined
  const fold = tasks.indexOf(task) % FOLDS
  const groups = learnt.flatMap((other, index) => (tasks.indexOf(other) % FOLDS === fold ? [] : [index]))
  return { name: `fold/${fold}`, groups }
}

function hasRoom({ stored, features = 0 }: RolloutState): boolean {
  return stored < MAX_STORED && features < MAX_FEATURES_HELD
}

function mayLearn(state: RolloutState, { budget }: RolloutSource): boolean {
  const { groups, blocks, stopped, spent } = state
  const afterOneMore = groups === 0 ? 0 : spent + spent / groups
  return !stopped && blocks.length === 0 && hasRoom(state) && afterOneMore <= LEARNING_SHARE * budget
}

function after(state: RolloutState, { spent, stopped, fault }: RolloutBatch<unknown>): RolloutState {
  const faults = fault ? state.faults + 1 : 0
  const hopeless = faults === MAX_FAULTS_IN_A_ROW || (faults > 0 && state.groups === 0)
  const outage = new ApiError(502, 'rollouts_failed', `Every episode ends in an error. The last: ${fault}`)
  const stop = stopped ?? (hopeless ? outage : undefined)
  const failure = stop instanceof BudgetError ? undefined : stop?.message
  // Rollouts are paid for, so once they have made a policy, a failure only cuts the run short.
  if (stop && (failure ? state.fitted : state.groups) === 0) throw stop
  return { ...state, spent: state.spent + spent, stopped: Boolean(stop), failure, faults }
}

async function learn(store: Store, stage: RolloutSetup, draw: TaskVariant, state: RolloutState): Promise<RolloutState> {
  const batch = await playGroup(stage, draw, state.groups)
  const next = after(state, batch)
  if (next.stopped) return next
  const text = JSON.stringify(batch.result)
  await putBlob(store, keyOf(stage.run, `group/${state.groups}`), text)
  const views = batch.result.episodes.flatMap(({ turns }) => turns.map(({ view }) => view))
  const features = (state.features ?? 0) + featuresIn(views)
  return { ...next, groups: state.groups + 1, stored: state.stored + text.length, features }
}

async function measure(
  store: Store,
  stage: RolloutSetup,
  schedule: Schedule,
  draw: TaskVariant,
  state: RolloutState,
): Promise<RolloutState> {
  const { run } = stage
  const fold = foldOfTrial(run.source, schedule, state)
  const foldPolicy = fold && (await getBlob(store, keyOf(run, fold.name)))
  if (fold && !foldPolicy) {
    await fit(store, run, fold.name, fold.groups)
    return state
  }
  const number = state.blocks.length
  const batch = await playTrial(stage, draw, number, SHORT_SWEEP, foldPolicy ? readPolicy(foldPolicy) : undefined)
  const { block, opening } = batch.result
  await putBlob(store, keyOf(run, `opening/${number}`), opening)
  return { ...after(state, batch), blocks: batch.stopped ? state.blocks : [...state.blocks, block] }
}

async function conclude(
  store: Store,
  run: TrainingInput<RolloutSource>,
  schedule: Schedule,
  state: RolloutState,
  policy: Policy,
): Promise<Learnt> {
  const { source, candidates } = run
  const taskOf = taskNumbering(source)
  const seen = new Set<number>()
  const learnt: PlayedDraw[] = []
  for (const [index, draw] of schedule.groups.slice(0, state.groups).entries()) {
    const fingerprints = fingerprintsOf(source.suite, draw)
    if (seen.has(fingerprints[0])) continue
    for (const fingerprint of fingerprints) seen.add(fingerprint)
    const { episodes } = await readGroup(store, run, index)
    learnt.push({ task: taskOf(draw), words: wordsOf(episodes[0]?.turns[0]?.view.request ?? '') })
  }
  const trials: PlayedTrial[] = []
  for (const [index, draw] of schedule.trials.slice(0, state.blocks.length).entries()) {
    const opening = (await getBlob(store, keyOf(run, `opening/${index}`))) ?? ''
    trials.push({ task: taskOf(draw), words: wordsOf(opening), block: state.blocks[index] ?? [] })
  }
  const { templates, ...findings } = findingsOf(
    candidates.map(({ id }) => id),
    learnt,
    trials,
  )

  const complete = state.groups === schedule.groups.length && state.blocks.length === schedule.trials.length
  const cause = hasRoom(state) ? 'The budget' : 'Memory'
  const played = `${state.groups} of ${schedule.groups.length} groups and ${state.blocks.length} of ${schedule.trials.length} held-out draws`
  const warning = state.failure ? `It stopped after ${played}. ${state.failure}` : `${cause} allowed ${played}.`
  return {
    policy: { ...policy, templates },
    ...findings,
    tasks: new Set(learnt.map(({ task }) => task)).size,
    seen: [...seen],
    warnings: complete ? [] : [warning],
  }
}

export async function advanceRollouts(
  run: TrainingInput<RolloutSource>,
  state: RolloutState,
  record: ModelRecord<RouterSpec>,
  services: JobContext,
): Promise<Advance<RolloutState>> {
  const { host } = services.contextFor('setup')
  const { store } = host
  const { source } = run
  const schedule = scheduleOf(source, run.seed)
  const toLearn = mayLearn(state, source) ? schedule.groups[state.groups] : undefined
  const going = (next: RolloutState): Advance<RolloutState> => {
    const groups = toLearn ? schedule.groups.length : state.groups
    const stage = toLearn ? 'playing rollouts' : 'checking on held-out tasks'
    return {
      state: next,
      progress: { finished: next.groups + next.blocks.length, total: groups + schedule.trials.length, stage },
    }
  }

  // Each fit starts afresh from all groups, so fits grow rarer as they grow dearer.
  if (state.groups >= (toLearn ? Math.max(8, 2 * state.fitted) : state.fitted + 1)) {
    await fit(store, run, 'policy', new Array(state.groups).keys())
    return going({ ...state, fitted: state.groups })
  }
  const policy = state.fitted > 0 ? readPolicy(await need(store, keyOf(run, 'policy'))) : undefined
  const members = await resolveMembers(
    host,
    run.candidates.map(({ id }) => id),
  )
  const panel = { members, evidence: new Map() }
  const stage = {
    run,
    record,
    services,
    panel,
    policy,
    suite: await loadSuite(store, source.suite, source.suiteVersion),
  }
  if (toLearn) return going(await learn(store, stage, toLearn, state))

  if (!policy) throw new Error('Learning ended before any group was played.')
  const toMeasure = state.stopped ? undefined : schedule.trials[state.blocks.length]
  if (toMeasure) return going(await measure(store, stage, schedule, toMeasure, state))
  return { learnt: await conclude(store, run, schedule, state, policy) }
}
