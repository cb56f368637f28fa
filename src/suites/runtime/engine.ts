// Runs a suite module, natively for the built-in suites and inside the sandbox for uploads. It keeps nothing of an
// episode, whose overlay comes with each request: one engine serves all episodes, and can be replaced between any two calls.

import type { Grade } from '../../core/episode-result.ts'
import { oneOf, quote } from '../../core/errors.ts'
import type { ToolDefinition } from '../../core/messages.ts'
import type { Script } from '../../models/model.ts'
import type { AddedToolCall, Fact, Scenario, SuiteModule } from '../module.ts'
import type { Suite } from '../suite.ts'
import { type CallErrors, ENGLISH } from './call-errors.ts'
import { draftOf, settle } from './draft.ts'
import { drawScenario } from './draw.ts'
import { ModuleFault, rejectPromise } from './fault.ts'
import { plain } from './json.ts'
import { recordsApart } from './multiset.ts'
import { type Overlay, UNTOUCHED, withOverlay } from './overlay.ts'
import { type ExecutedSolution, play } from './play.ts'
import { differenceOf, effectsBetween, type FinalState } from './records.ts'
import { checkModule, DEFAULT_MAX_TURNS } from './shape.ts'
import { type Performed, toolboxOf } from './toolbox.ts'

/** What a module says of itself, as plain data. */
export interface Outline extends Omit<Suite, 'id' | 'version' | 'kind' | 'open'> {
  system?: string
  userSystem?: string
  errorField: string
  /** The ids of the tasks that every seed leaves as they are. */
  fixedTasks: string[]
  tools: ToolDefinition[]
}

export interface TaskInstance {
  task: string
  seed?: number
}

export interface Engine {
  outline(): Outline
  open(draw: TaskInstance): { prompt: string; user?: string }
  call(
    request: TaskInstance & { overlay: Overlay; name: string; args: Record<string, unknown> },
  ): { content: string; overlay: Overlay } | { problem: string }
  scripts(draw: TaskInstance): { solution: Script; mistake?: Script }
  /** Compares an episode's state with the reference's. Whether the facts were told is for the caller to see. */
  compare(
    request: TaskInstance & { overlay: Overlay; addedToolCalls: AddedToolCall[] },
  ): Omit<Grade, 'untold'> & { facts: Fact[] }
}

interface Drawn extends TaskInstance {
  scenario: Scenario
  base: object
  reference?: ExecutedSolution
}

const DRAWS_KEPT = 128

export interface EngineOptions {
  /** Is told all that the code about to run depends on, so that the sandbox can make `Math.random` repeat. */
  reseed?(...causes: unknown[]): void
  errors?: CallErrors
}

export function createEngine(module: unknown, { reseed = () => {}, errors = ENGLISH }: EngineOptions = {}): Engine {
  checkModule(module)
  const { outcome, describeRecord } = module
  const toolbox = toolboxOf(module.tools, errors)
  const tasks = new Map(module.tasks.map((task) => [task.id, task]))
  // A copy, which the module's own variables cannot reach.
  const sharedBase = plain(module.state ?? {}) as object
  const draws = new Map<string, Drawn>()

  function drawn({ task: id, seed }: TaskInstance): Drawn {
    const key = `${seed} ${id}`
    const kept = draws.get(key)
    if (kept) return kept
    const task = tasks.get(id)
    if (!task) throw new ModuleFault(`There is no task ${quote(id)}. The tasks are ${oneOf([...tasks.keys()])}.`)
    reseed(id, seed)
    const scenario = drawScenario(task, seed)
    const fresh = { task: id, seed, scenario, base: { ...sharedBase, ...(plain(scenario.state ?? {}) as object) } }
    if (draws.size >= DRAWS_KEPT) draws.delete(draws.keys().next().value ?? '')
    draws.set(key, fresh)
    return fresh
  }

  function perform(draw: Drawn, overlay: Overlay, name: string, args: Record<string, unknown>): Performed {
    reseed(draw.task, draw.seed, overlay, name, args)
    return toolbox.perform(draw.base, overlay, name, args)
  }

  function played(draw: Drawn, what: 'solve' | 'mistake'): ExecutedSolution {
    reseed(draw.task, draw.seed, what)
    const solution = draw.scenario[what] ?? draw.scenario.solve
    return play(what, solution, (overlay, name, args) => perform(draw, overlay, name, args))
  }

  function referenceOf(draw: Drawn): ExecutedSolution {
    draw.reference ??= played(draw, 'solve')
    return draw.reference
  }

  function outcomeOf({ base }: Drawn, overlay: Overlay, addedToolCalls: AddedToolCall[] = []): FinalState {
    const state = draftOf(withOverlay(base, overlay))
    reseed()
    const records = settle(outcome ? rejectPromise(outcome(state, addedToolCalls), 'outcome', outcome) : state)
    if (records === undefined)
      throw new ModuleFault('outcome returned nothing. Return the records that count.', outcome)
    return { records, describe: (record) => describeRecord?.(plain(record), state) }
  }

  return {
    outline: () => outlineOf(module, toolbox.definitions),
    open(request) {
      const { prompt, user } = drawn(request).scenario
      return { prompt, user }
    },
    call(request) {
      const performed = perform(drawn(request), request.overlay, request.name, request.args)
      if ('problem' in performed) return { problem: performed.problem }
      return { content: performed.content, overlay: performed.overlay }
    },
    scripts(request) {
      const draw = drawn(request)
      return { solution: referenceOf(draw).script, mistake: draw.scenario.mistake && played(draw, 'mistake').script }
    },
    compare(request) {
      const draw = drawn(request)
      const reference = referenceOf(draw)
      const start = outcomeOf(draw, UNTOUCHED)
      const right = outcomeOf(draw, reference.overlay)
      const { overlay, addedToolCalls } = request
      const isReference = overlay === reference.overlay && addedToolCalls.length === 0
      const reached = isReference ? right : outcomeOf(draw, overlay, addedToolCalls)
      const [expected, actual] = [effectsBetween(start, right), effectsBetween(start, reached)]
      return {
        passed: recordsApart(right.records, reached.records).flat().length === 0,
        expected: expected.map(({ shown }) => shown),
        actual: actual.map(({ shown }) => shown),
        ...differenceOf(expected, actual),
        facts: reference.facts,
      }
    },
  }
}

function outlineOf(module: SuiteModule, tools: ToolDefinition[]): Outline {
  const { system, userSystem, splits, defaultSplit, writtenBy } = module
  return {
    description: module.description ?? '',
    tasks: module.tasks.map(({ id, prompt, name, summary, user }) => ({
      id,
      prompt,
      name,
      summary,
      needs: user === undefined ? undefined : ['user'],
    })),
    splits,
    defaultSplit,
    hasVariants: module.tasks.some((task) => task.variant),
    fixedTasks: module.tasks.filter((task) => !task.variant).map(({ id }) => id),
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
