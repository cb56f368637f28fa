// Training on live rollouts, a slice at a time: play groups and refit, then measure the policy on held-out tasks.

import { ApiError } from '../../../errors.ts'
import type { JobServices } from '../../../models/job.ts'
import { BudgetError } from '../../../models/model.ts'
import type { ModelRecord, RouterSpec } from '../../../models/spec.ts'
import { getBlob, putBlob } from '../../../store/blobs.ts'
import { scratchOf } from '../../../store/policies.ts'
import type { Store } from '../../../store/store.ts'
import { loadSuite } from '../../../suites/catalog.ts'
import { resolveMembers } from '../panel.ts'
import type { Policy } from '../policy.ts'
import { readPolicy, writePolicy } from '../policy-blob.ts'
import { type Draw, fingerprintsOf } from '../seen.ts'
import { featuresIn, MOST_FEATURES_HELD } from '../vocabulary.ts'
import { fitRollouts, type Group } from './fit-rollouts.ts'
import { type Block, SWEEP } from './held-out.ts'
import { type Batch, playGroup, playTrial, type Stage } from './rollouts.ts'
import type { Advance, Learnt, RolloutSource, Run } from './run.ts'
import { type Schedule, scheduleOf } from './schedule.ts'

/** The share of the budget that goes to learning. The rest measures what was learnt. */
const LEARNING_SHARE = 0.55

/** Learning ends at this many characters of stored groups, all of which a fit holds in memory. */
const MOST_STORED = 12_000_000
const MOST_FAULTS_IN_A_ROW = 3

/** Each point of the curve is paid for, so it has few. */
const RATIOS = [0, 0.05, 0.1, 0.25, 0.5, 1, 2, Number.POSITIVE_INFINITY]
const SHORT_SWEEP = SWEEP.filter(({ outcome, cost }) => RATIOS.includes(cost / outcome))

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

const keyOf = ({ router, id }: Run, name: string): string => `${scratchOf(router, id)}${name}`

async function refit(store: Store, run: Run, { groups }: RolloutState): Promise<void> {
  const played: Group[] = []
  for (let index = 0; index < groups; index++) played.push(JSON.parse(await need(store, keyOf(run, `group/${index}`))))
  await putBlob(store, keyOf(run, 'policy'), writePolicy(await fitRollouts(run.candidates, played, run.seed)))
}

function hasRoom({ stored, features = 0 }: RolloutState): boolean {
  return stored < MOST_STORED && features < MOST_FEATURES_HELD
}

function mayLearn(state: RolloutState, { budget }: RolloutSource): boolean {
  const { groups, blocks, stopped, spent } = state
  const afterOneMore = groups === 0 ? 0 : spent + spent / groups
  return !stopped && blocks.length === 0 && hasRoom(state) && afterOneMore <= LEARNING_SHARE * budget
}

function after(state: RolloutState, { spent, stopped, fault }: Batch<unknown>): RolloutState {
  const faults = fault ? state.faults + 1 : 0
  const hopeless = faults === MOST_FAULTS_IN_A_ROW || (faults > 0 && state.groups === 0)
  const outage = new ApiError(502, 'rollouts_failed', `Every episode ends in an error. The last: ${fault}`)
  const stop = stopped ?? (hopeless ? outage : undefined)
  const failure = stop instanceof BudgetError ? undefined : stop?.message
  // Rollouts are paid for, so once they have made a policy, a failure only cuts the run short.
  if (stop && (failure ? state.fitted : state.groups) === 0) throw stop
  return { ...state, spent: state.spent + spent, stopped: Boolean(stop), failure, faults }
}

async function learn(store: Store, stage: Stage, draw: Draw, state: RolloutState): Promise<RolloutState> {
  const batch = await playGroup(stage, draw, state.groups)
  const next = after(state, batch)
  if (next.stopped) return next
  const text = JSON.stringify(batch.result)
  await putBlob(store, keyOf(stage.run, `group/${state.groups}`), text)
  const views = batch.result.episodes.flatMap(({ turns }) => turns.map(({ view }) => view))
  const features = (state.features ?? 0) + featuresIn(views)
  return { ...next, groups: state.groups + 1, stored: state.stored + text.length, features }
}

async function measure(stage: Stage, draw: Draw, state: RolloutState): Promise<RolloutState> {
  const batch = await playTrial(stage, draw, state.blocks.length, SHORT_SWEEP)
  return { ...after(state, batch), blocks: batch.stopped ? state.blocks : [...state.blocks, batch.result] }
}

function conclude(
  { source, candidates }: Run<RolloutSource>,
  schedule: Schedule,
  state: RolloutState,
  policy: Policy,
): Learnt {
  const fingerprints = schedule.groups.slice(0, state.groups).map((draw) => fingerprintsOf(source.suite, draw))
  const blocks = state.blocks.filter((block) => block.some(([count]) => count > 0))
  const complete = state.groups === schedule.groups.length && state.blocks.length === schedule.trials.length
  const cause = hasRoom(state) ? 'The budget' : 'Memory'
  const played = `${state.groups} of ${schedule.groups.length} groups and ${state.blocks.length} of ${schedule.trials.length} held-out tasks`
  const warning = state.failure ? `It stopped after ${played}. ${state.failure}` : `${cause} allowed ${played}.`
  return {
    policy,
    trial: { sweep: SHORT_SWEEP, models: candidates.map(({ id }) => id), blocks, tasks: blocks.length },
    tasks: new Set(fingerprints.map(([draw]) => draw)).size,
    seen: [...new Set(fingerprints.flat())],
    warnings: complete ? [] : [warning],
  }
}

export async function advanceRollouts(
  run: Run<RolloutSource>,
  state: RolloutState,
  record: ModelRecord<RouterSpec>,
  services: JobServices,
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
    await refit(store, run, state)
    return going({ ...state, fitted: state.groups })
  }
  const policy = state.fitted > 0 ? readPolicy(await need(store, keyOf(run, 'policy'))) : undefined
  const members = await resolveMembers(
    host,
    run.candidates.map(({ id }) => id),
  )
  const panel = { members, evidence: new Map(), trained: policy && { version: 0, policy, heldOut: null } }
  const stage = { run, record, services, panel, suite: await loadSuite(store, source.suite, source.suiteVersion) }
  if (toLearn) return going(await learn(store, stage, toLearn, state))

  if (!policy) throw new Error('Learning ended before any group was played.')
  const toMeasure = state.stopped ? undefined : schedule.trials[state.blocks.length]
  return toMeasure ? going(await measure(stage, toMeasure, state)) : { learnt: conclude(run, schedule, state, policy) }
}
