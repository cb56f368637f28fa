// Runs a suite module: natively for built-in suites, and inside the sandbox for uploads. It holds no episode's state,
// which comes with each request as an overlay. So one engine serves all episodes, and can be replaced between calls.

import { LRUCache } from 'lru-cache'
import type { Grade } from '../../core/episode-result.ts'
import { oneOf, quote } from '../../core/errors.ts'
import type { ToolDefinition } from '../../core/messages.ts'
import { hashSeed, seededRandom, shuffled } from '../../core/random.ts'
import { DEFAULT_MAX_TURNS, listedTask } from '../environment.ts'
import { ModuleError, rejectPromise } from '../errors.ts'
import { differenceOf, effectsBetween, type FinalState } from '../grading/effects.ts'
import { diffRecords } from '../grading/record-diff.ts'
import { cloneJson } from '../json.ts'
import type { EpisodeStart, Scripts, Suite } from '../suite.ts'
import { type CallErrors, ENGLISH } from '../tool-calls/error-messages.ts'
import { signaturesOf } from '../tool-calls/signatures.ts'
import {
  type ExecutedSolution,
  executeSolution,
  executeTool,
  type ToolExecution,
  type ToolInvocation,
} from './execute.ts'
import { applyOverlay, EMPTY_OVERLAY, type Overlay } from './overlay.ts'
import type { AddedToolCall, Fact, Random, Scenario, SuiteModule, SuiteTask } from './published-types.ts'
import { copyOnWrite, unwrapProxies } from './state-proxy.ts'
import { checkModule, checkVariant } from './validate.ts'

/** A module's metadata, tasks and tool definitions, as plain data. */
export interface ModuleMetadata extends Omit<Suite, 'id' | 'version' | 'kind' | 'open'> {
  system?: string
  userSystem?: string
  errorField: string
  tools: ToolDefinition[]
}

type TaskInstance = Omit<EpisodeStart, 'episode'>
type FinishedEpisode = TaskInstance & { overlay: Overlay; addedToolCalls: AddedToolCall[] }

export interface Engine {
  metadata(): ModuleMetadata
  open(instance: TaskInstance): { prompt: string; user?: string }
  call(request: TaskInstance & ToolInvocation): { content: string; overlay: Overlay } | { problem: string }
  scripts(instance: TaskInstance): Scripts
  verify(episode: TaskInstance & { overlay: Overlay; replies: string[] }): boolean
  /** Compares an episode's state with the reference's. The caller checks the replies for the facts. */
  compare(episode: FinishedEpisode): Omit<Grade, 'untold'> & { facts: Fact[] }
}

interface LoadedInstance extends TaskInstance {
  scenario: Scenario
  base: object
  reference?: ExecutedSolution
}

interface EngineOptions {
  /** Called with the inputs of the code about to run, so that the sandbox can seed `Math.random` from them. */
  reseed?(...inputs: unknown[]): void
  errors?: CallErrors
}

export function createEngine(module: unknown, { reseed = () => {}, errors = ENGLISH }: EngineOptions = {}): Engine {
  checkModule(module)
  const { tools: toolsByName, outcome, verify, describeRecord } = module
  const tools = Object.entries(module.tools).map(([name, tool]) => ({ name, ...tool }))
  const signatures = signaturesOf(tools, errors)
  const tasks = new Map(module.tasks.map((task) => [task.id, task]))
  // A copy, so that the module cannot change it through its own variables.
  const sharedBase = cloneJson(module.state ?? {}) as object
  const instances = new LRUCache<string, LoadedInstance>({ max: 128 })

  function instanceOf({ task: id, seed }: TaskInstance): LoadedInstance {
    const key = `${seed} ${id}`
    const cached = instances.get(key)
    if (cached) return cached
    const task = tasks.get(id)
    if (!task) throw new ModuleError(`There is no task ${quote(id)}. The tasks are ${oneOf([...tasks.keys()])}.`)
    reseed(id, seed)
    const scenario = scenarioOf(task, seed)
    const base = { ...sharedBase, ...(cloneJson(scenario.state ?? {}) as object) }
    const instance = { task: id, seed, scenario, base }
    instances.set(key, instance)
    return instance
  }

  function runTool({ task, seed, base }: LoadedInstance, { overlay, name, args }: ToolInvocation): ToolExecution {
    reseed(task, seed, overlay, name, args)
    const checked = signatures.check(name, args)
    return 'problem' in checked ? checked : executeTool(toolsByName, base, { overlay, name, args: checked.args })
  }

  function execute(instance: LoadedInstance, what: 'solve' | 'mistake'): ExecutedSolution {
    reseed(instance.task, instance.seed, what)
    const solution = instance.scenario[what] ?? instance.scenario.solve
    return executeSolution(what, solution, (call) => runTool(instance, call))
  }

  function referenceOf(instance: LoadedInstance): ExecutedSolution {
    instance.reference ??= execute(instance, 'solve')
    return instance.reference
  }

  function outcomeOf({ base }: LoadedInstance, overlay: Overlay, addedToolCalls: AddedToolCall[] = []): FinalState {
    const state = copyOnWrite(applyOverlay(base, overlay))
    reseed()
    const records = unwrapProxies(outcome ? rejectPromise(outcome(state, addedToolCalls), 'outcome', outcome) : state)
    if (records === undefined)
      throw new ModuleError('outcome returned nothing. Return the records that count.', outcome)
    return { records, describe: (record) => describeRecord?.(cloneJson(record), state) }
  }

  return {
    metadata: () => metadataOf(module, signatures.definitions),
    open(request) {
      const { prompt, user } = instanceOf(request).scenario
      return { prompt, user }
    },
    call(request) {
      const execution = runTool(instanceOf(request), request)
      if ('problem' in execution) return { problem: execution.problem }
      return { content: execution.content, overlay: execution.overlay }
    },
    scripts(request) {
      const instance = instanceOf(request)
      const solution = referenceOf(instance).script
      return { solution, mistake: instance.scenario.mistake && execute(instance, 'mistake').script }
    },
    verify({ overlay, replies, ...request }) {
      const { task, seed, base, scenario } = instanceOf(request)
      reseed(task, seed, overlay, replies)
      const state = copyOnWrite(applyOverlay(base, overlay))
      const verdict = rejectPromise(verify?.(state, { task, prompt: scenario.prompt, replies }), 'verify', verify)
      if (typeof verdict === 'boolean') return verdict
      throw new ModuleError(`verify returned ${quote(verdict)}. Return true to accept the episode, or false.`, verify)
    },
    compare(request) {
      const instance = instanceOf(request)
      const reference = referenceOf(instance)
      const start = outcomeOf(instance, EMPTY_OVERLAY)
      const target = outcomeOf(instance, reference.overlay)
      const { overlay, addedToolCalls } = request
      const isReference = overlay === reference.overlay && addedToolCalls.length === 0
      const reached = isReference ? target : outcomeOf(instance, overlay, addedToolCalls)
      const [expected, actual] = [effectsBetween(start, target), effectsBetween(start, reached)]
      return {
        passed: diffRecords(target.records, reached.records).flat().length === 0,
        expected: expected.map(({ shown }) => shown),
        actual: actual.map(({ shown }) => shown),
        ...differenceOf(expected, actual),
        facts: reference.facts,
      }
    },
  }
}

function randomFrom(seed: number): Random {
  const next = seededRandom(seed)
  const int = (min: number, max: number): number => min + Math.floor(next() * (max - min + 1))
  return Object.assign(next, {
    int,
    pick<Item>(items: readonly Item[]): Item {
      if (items.length === 0) throw new Error('random.pick was given an empty list.')
      return items[int(0, items.length - 1)] as Item
    },
    shuffle: <Item>(items: readonly Item[]): Item[] => shuffled(items, next),
  })
}

/** The task as written, or the variant of it that the seed selects. */
function scenarioOf(task: SuiteTask, seed: number | undefined): Scenario {
  if (seed === undefined || !task.variant) return task
  const variant = rejectPromise(task.variant(randomFrom(hashSeed(task.id, seed))), 'variant', task.variant)
  checkVariant(task.id, variant)
  return { ...task, ...variant, state: { ...task.state, ...variant.state } }
}

function metadataOf(module: SuiteModule, tools: ToolDefinition[]): ModuleMetadata {
  const { system, userSystem, splits, defaultSplit, writtenBy } = module
  return {
    description: module.description ?? '',
    tasks: module.tasks.map(listedTask),
    splits,
    defaultSplit,
    hasVariants: module.tasks.some((task) => task.variant),
    hasVerify: module.verify !== undefined,
    checkHints: { fixedTasks: module.tasks.filter((task) => !task.variant).map(({ id }) => id) },
    maxTurns: module.maxTurns ?? DEFAULT_MAX_TURNS,
    distractors: Object.keys(module.tools).filter((name) => module.tools[name]?.distractor),
    private: module.private,
    writtenBy,
    system,
    userSystem,
    errorField: module.errorField ?? 'error',
    tools,
  }
}
