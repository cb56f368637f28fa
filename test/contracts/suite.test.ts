// What src/suites/suite.ts promises, as one set of cases that every kind of suite must pass.
import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest'
import { bundleSuite } from '../../src/cli/suites/bundle.ts'
import type { Script } from '../../src/models/model.ts'
import { playScript } from '../../src/suites/check/play-script.ts'
import { describeHosted, hostedSuite } from '../../src/suites/hosted/hosted-suite.ts'
import { builtInSuites, SUITE_KINDS } from '../../src/suites/kinds.ts'
import { sandboxedSuite } from '../../src/suites/module/sandboxed-suite.ts'
import { questionSuite } from '../../src/suites/questions/question-suite.ts'
import { questionSetOf } from '../../src/suites/questions/schema.ts'
import type { Environment, EpisodeStart, Suite, SuiteKind } from '../../src/suites/suite.ts'
import { DOMAINS } from '../../src/suites/tau2/files.ts'
import { tau2Suite } from '../../src/suites/tau2/tau2-suite.ts'
import { missing } from '../support/shared.ts'
import { loadDomain } from '../support/tau2.ts'

const hasPython = spawnSync('python3', ['--version']).status === 0
const servers: ChildProcessWithoutNullStreams[] = []

afterAll(() => {
  for (const server of servers) server.kill()
})

async function hostedExample(): Promise<Suite> {
  const python = spawn('python3', ['examples/hosted/server.py', '0'])
  servers.push(python)
  const server = { url: String((await once(python.stdout, 'data'))[0]).trim() }
  return hostedSuite({ id: 'stockroom', version: '1' }, server, await describeHosted(server))
}

async function questions(): Promise<Suite> {
  const set = questionSetOf({
    questions: [
      { question: 'What is the capital of Peru?', answer: 'Lima', category: 'places' },
      { question: 'Which is a metal?', answer: 'B', choices: ['Neon', 'Tin'] },
    ],
  })
  return questionSuite('quiz', '1', set)
}

type LoadSuite = () => Promise<Suite>

/** Suites of each kind, by name. A new kind needs at least one here. */
const EXAMPLES: Record<Exclude<SuiteKind, 'program'>, Record<string, LoadSuite>> = {
  'built-in': Object.fromEntries(builtInSuites.map((suite) => [suite.id, async () => suite])),
  module: {
    helpdesk: async () =>
      sandboxedSuite({ id: 'helpdesk', version: '1', source: await bundleSuite('examples/helpdesk/suite.ts') }),
  },
  hosted: { stockroom: hostedExample },
  questions: { quiz: questions },
  tau2: {
    ...Object.fromEntries(
      DOMAINS.map((name) => [
        name,
        async () => tau2Suite(await loadDomain(name), { solo: false, workflow: false }, '1'),
      ]),
    ),
    'telecom-solo': async () => tau2Suite(await loadDomain('telecom'), { solo: true, workflow: false }, '1'),
  },
}

const CASES = SUITE_KINDS.flatMap((kind) =>
  Object.entries(EXAMPLES[kind] ?? {}).map(([name, load]) => ({ kind, name, load })),
)

// A program has no environment to open. test/evaluations/program.test.ts holds it to its own interface.
test.each(SUITE_KINDS.filter((kind) => kind !== 'program'))('the kind %s has an example in this file', (kind) => {
  expect(CASES.map((example) => example.kind)).toContain(kind)
})

const IDLE: Script = { calls: [], reply: '' }
const withoutDuplicates = (items: string[]): string[] => [...new Set(items)]
const openingOf = ({ messages, tools, user, params }: Environment): object => ({ messages, tools, user, params })

describe.each(CASES)('$kind: $name', ({ kind, load }) => {
  const lacksPython = kind === 'hosted' && !hasPython
  let suite: Suite

  beforeAll(async () => {
    if (!lacksPython) suite = await load()
  })
  beforeEach((context) => {
    if (lacksPython) missing(context, 'python3 is not installed')
  })

  async function open(start: EpisodeStart, from = suite): Promise<Environment> {
    const environment = await from.open(start)
    onTestFinished(() => environment.close?.())
    return environment
  }

  /** A new episode of every task, as written and, where there are any, in two variants. */
  function starts(): EpisodeStart[] {
    const seeds = suite.hasVariants ? [undefined, 1, 2] : [undefined]
    return suite.tasks.flatMap(({ id }) => seeds.map((seed) => ({ task: id, seed, episode: randomUUID() })))
  }

  const another = (start: EpisodeStart): EpisodeStart => ({ ...start, episode: randomUUID() })
  const solutionOf = async (start: EpisodeStart): Promise<Script> =>
    (await (await open(another(start))).scripts()).solution

  test('has unique task ids, the same each time it is loaded, and splits that name only those', async () => {
    const ids = suite.tasks.map(({ id }) => id)
    expect(suite.kind).toBe(kind)
    expect(ids.length).toBeGreaterThan(0)
    expect(ids).toEqual(withoutDuplicates(ids))
    expect((await load()).tasks).toEqual(suite.tasks)
    expect(ids).toEqual(expect.arrayContaining(Object.values(suite.splits ?? {}).flat()))
    expect([undefined, ...Object.keys(suite.splits ?? {})]).toContain(suite.defaultSplit)
  })

  test('refuses to open an unknown task, and names it', async () => {
    await expect(suite.open({ task: 'no-such-task', episode: randomUUID() })).rejects.toThrow('no-such-task')
  })

  test('opens a conversation that someone can answer, with tools that providers accept', async () => {
    for (const start of starts()) {
      const { messages, tools, user } = await open(start)
      const { needs = [] } = suite.tasks.find(({ id }) => id === start.task) ?? {}
      expect(user !== undefined).toBe(needs.includes('user'))
      expect(user ? ['user', 'assistant'] : ['user']).toContain(messages.at(-1)?.role)
      const names = tools.map((tool) => tool.function.name)
      expect(names).toEqual(withoutDuplicates(names))
      expect(names).toEqual(expect.arrayContaining(suite.distractors))
      for (const { function: tool } of tools) {
        expect(tool).toMatchObject({ name: expect.stringMatching(/^[\w-]{1,64}$/), parameters: { type: 'object' } })
      }
    }
  })

  test('passes the reference solution, and fails doing nothing and the mistake', async () => {
    for (const start of starts()) {
      const { solution, mistake = IDLE } = await (await open(start)).scripts()
      const verdicts = []
      for (const script of [solution, IDLE, mistake]) {
        verdicts.push((await playScript(await open(another(start)), script)).grade.passed)
      }
      expect(verdicts, start.task).toEqual([true, false, false])
    }
  })

  test('gives a grade that survives being stored as JSON', async () => {
    for (const start of starts()) {
      const { grade } = await playScript(await open(start), IDLE)
      expect(grade).toMatchObject({
        missing: expect.any(Array),
        unexpected: expect.any(Array),
        untold: expect.any(Array),
      })
      expect(JSON.parse(JSON.stringify(grade))).toEqual(grade)
    }
  })

  test('replays an episode with the same results and grade, in the same suite and in one loaded afresh', async () => {
    const reloaded = await load()
    for (const start of starts()) {
      const solution = await solutionOf(start)
      const first = await open(start)
      const run = await playScript(first, solution)
      for (const from of [suite, reloaded]) {
        const replay = await open(start, from)
        expect(openingOf(replay)).toEqual(openingOf(first))
        expect(await playScript(replay, solution)).toEqual(run)
      }
    }
  })

  test('keeps an episode apart from those opened before and after it', async () => {
    for (const start of starts()) {
      const untouched = await playScript(await open(another(start)), IDLE)
      expect(untouched.grade.passed, 'An earlier episode has left its state behind.').toBe(false)
      const before = await open(another(start))
      await playScript(await open(start), await solutionOf(start))
      const after = await open(another(start))
      expect(await playScript(before, IDLE)).toEqual(untouched)
      expect(await playScript(after, IDLE)).toEqual(untouched)
    }
  })

  test('draws different variants from different seeds, if and only if it says that it has them', async () => {
    const openings = new Set<string>()
    for (const { id: task } of suite.tasks) {
      for (const seed of [1, 2, 3]) {
        openings.add(JSON.stringify([task, openingOf(await open({ task, seed, episode: randomUUID() }))]))
      }
    }
    expect(openings.size > suite.tasks.length).toBe(suite.hasVariants)
  })

  test("answers a bad call as the model's failure, and leaves the state as it was", async () => {
    for (const start of starts()) {
      const environment = await open(start)
      const needsArguments = environment.tools.filter(({ function: tool }) => String(tool.parameters?.required ?? ''))
      const badCalls = [
        ...['no_such_tool', '', 'constructor', '__proto__'].map((name) => ({ name, arguments: '{}' })),
        ...needsArguments.flatMap(({ function: { name } }) =>
          ['{}', '{"cut', '[]', 'null', '['.repeat(100_000)].map((text) => ({ name, arguments: text })),
        ),
      ]
      for (const [offset, call] of badCalls.entries()) {
        // The solution below takes the first indexes.
        const result = await environment.call({ ...call, by: 'agent', index: 1000 + offset })
        expect(result, call.name).toMatchObject({ failed: true, content: expect.stringMatching(/\w/) })
      }
      const solution = await solutionOf(start)
      expect(await playScript(environment, solution)).toEqual(await playScript(await open(another(start)), solution))
    }
  })

  test('answers arguments of any type without throwing, and can still grade', async () => {
    const environment = await open(starts()[0])
    let index = 0
    for (const { function: tool } of environment.tools) {
      for (const value of [null, true, -1.5, '', 'x', [{}], { a: [] }]) {
        const args = Object.fromEntries(Object.keys(tool.parameters?.properties ?? {}).map((name) => [name, value]))
        const call = { name: tool.name, arguments: JSON.stringify(args), by: 'agent', index: index++ } as const
        expect(await environment.call(call)).toMatchObject({ content: expect.any(String), failed: expect.any(Boolean) })
      }
    }
    expect((await playScript(environment, IDLE)).grade.passed).toBe(false)
  })

  test('has a tool result for a call that could not be parsed', async () => {
    expect((await open(starts()[0])).refuse('The arguments were cut off.')).toMatch(/\w/)
  })
})
