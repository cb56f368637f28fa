import { expect, test } from 'vitest'
import { describeCheck } from '../../src/cli/suites/check.ts'
import { checkSuite } from '../../src/suites/check/check-suite.ts'
import { sandboxedSuite } from '../../src/suites/module/sandboxed-suite.ts'
import { viaggiSuites } from '../../src/suites/viaggi/viaggi-suite.ts'
import { library, lineOf } from './modules.ts'

const load = (source) => sandboxedSuite({ id: 'test', version: '1', source })
const task = (body, more = '') => `{ id: 't', prompt: 'Go.', solve(call) { ${body} }, ${more} }`
const lendEmma = "call('lend', { id: 'b1' })"

test('sound suites pass without a warning', async () => {
  for (const suite of [await load(library()), ...viaggiSuites]) {
    expect(await checkSuite(suite)).toMatchObject({ passed: true, tasks: suite.tasks.length, errors: [], warnings: [] })
  }
})

test.each([
  ['idle_passes', 'does nothing passes', { tasks: task("call('find', { title: 'Emma' })") }],
  ['crashes', 'There is no tool "borrow"', { tasks: task("call('borrow')") }],
  ['crashes', 'Missing "id"', { tasks: task("call('lend', { book: 'b1' })") }],
  ['crashes', 'Return only what a reply must say', { tasks: task("return call('find', { title: 'Emma' })") }],
  ['crashes', 'synchronous', { tools: 'wait: { async run() {} }', tasks: task("call('wait')") }],
  ['crashes', 'A hosted suite has them', { tools: 'get: { run: () => fetch() }', tasks: task("call('get')") }],
  ['crashes', 'outcome returned nothing', { tasks: task(lendEmma), fields: 'outcome: (state) => state.lones' }],
  [
    'not_repeatable',
    'ticket answers "2" and then "3"',
    { before: 'let next = 1', tools: 'ticket: { run: () => next++ }', tasks: task("return call('ticket')") },
  ],
])('%s is an error that says "%s"', async (kind, words, parts) => {
  const report = await checkSuite(await load(library(parts)))
  expect(report).toMatchObject({ passed: false, errors: [{ kind, task: 't', file: 'suite.js' }] })
  expect(report.errors[0].message).toMatch(/^suite\.js:\d+: task "t": /)
  expect(report.errors[0].message).toContain(words)
})

test.each([
  [
    ['step_not_needed', 'repeat_not_caught'],
    {
      tools: 'charge: { run(state) { state.fees = (state.fees ?? 0) + 1 } }',
      tasks: task(`${lendEmma}; call('charge')`),
      fields: 'outcome: (state) => state.loans',
    },
  ],
  [['repeat_not_caught'], { fields: 'outcome: (state) => [...new Set(state.loans.map(({ id }) => id))]' }],
  [['mistake_passes'], { tasks: task(lendEmma, `mistake(call) { ${lendEmma} }`) }],
  [['too_few_turns'], { fields: 'maxTurns: 2' }],
  [['result_as_fact'], { tasks: task(`return ${lendEmma}`) }],
])('it warns of %j', async (kinds, parts) => {
  const { passed, warnings } = await checkSuite(await load(library(parts)))
  expect([passed, warnings.map(({ kind }) => kind)]).toEqual([true, kinds])
})

test('an error points into the tool that threw', async () => {
  const source = library({ tools: 'renew: { run(state) {\n\n state.members.push(1) } }', tasks: task("call('renew')") })
  expect((await checkSuite(await load(source))).errors).toMatchObject([{ line: lineOf(source, 'state.members') }])
})

test('a broken variant is named by its seed', async () => {
  const variant = 'variant: (random) => (random() < 0.5 ? { solve() {} } : {})'
  const suite = await load(library({ tasks: task(lendEmma, variant) }))
  const [{ seed, message }] = (await checkSuite(suite, { variants: 20 })).errors
  expect(message).toContain(`task "t" (seed ${seed})`)
  expect((await checkSuite(suite, { variants: 1, seed })).passed).toBe(false)
})

test('random ids and the clock repeat, so they do not spoil a task', async () => {
  const tools = 'stamp: { run(state) { state.loans.push({ id: Math.random(), at: new Date() }); return state.loans } }'
  const suite = await load(
    library({ tools, tasks: task("call('stamp'); call('stamp')"), fields: "now: '2030-05-06T07:00Z'" }),
  )
  expect(await checkSuite(suite)).toMatchObject({ errors: [], warnings: [] })
  const environment = await suite.open({ task: 't', episode: 'test' })
  await environment.call({ name: 'stamp', arguments: '{}' })
  const [first, second] = JSON.parse((await environment.call({ name: 'stamp', arguments: '{}' })).content)
  expect(first.at).toBe('2030-05-06T07:00:00.000Z')
  expect(first.id).not.toBe(second.id)
})

test.each([
  ['export default {\n a b }', 'suite.js:2: SyntaxError'],
  ['export const suite = {}', 'no default export'],
  ["import fs from 'node:fs'", '`rostrum suites add` bundles it'],
  [library({ fields: 'apiVersion: 2' }), 'apiVersion is 2. It must be 1'],
  [library({ fields: 'maxturns: 3' }), 'unknown field, "maxturns"'],
  [library({ fields: 'state: { seen: new Set() }' }), 'state.seen is a Set'],
  [library({ fields: "splits: { test: ['nope'] }" }), 'Split "test" lists "nope". The tasks are lend-emma.'],
  [library({ fields: "defaultSplit: 'dev'" }), 'defaultSplit is "dev"'],
  [library({ tools: "'pay fine': { run() {} }" }), 'Tool "pay fine": providers accept only'],
  [library({ tools: "pay: { parameters: { amount: 'number' }, run() {} }" }), 'must be the JSON Schema of an object'],
  [library({ tools: "pay: { parameters: { type: 'object', $ref: '#/x' }, run() {} }" }), 'points to nothing'],
  [
    library({ tools: "pay: { parameters: { type: 'object', properties: { sum: { type: 'float' } } }, run() {} }" }),
    'sum has the type "float"',
  ],
  [
    library({ tools: "pay: { parameters: { type: 'object', properties: { sum: { pattern: '(' } } }, run() {} }" }),
    'sum has a broken pattern',
  ],
  [library({ tasks: "{ id: 't', prompt: 'Go.' }" }), 'Task "t": solve is missing'],
  [library({ tasks: `${task('')}, ${task('')}` }), 'Two tasks have the id "t"'],
])('broken module %# is refused, with the cause', async (source, words) => {
  await expect(load(source)).rejects.toMatchObject({ status: 422, message: expect.stringContaining(words) })
})

test('the command line folds warnings that differ only in their task', () => {
  const warning = (task, advice, place = '') => ({ task, message: `${place}task "${task}": ${advice}` })
  const warnings = [
    warning('a', 'Idle.'),
    warning('b', 'Other.'),
    warning('c', 'Idle.'),
    warning('d', 'Idle.', 'x.js:3: '),
  ]
  expect(describeCheck({ passed: true, tasks: 4, variants: 0, errors: [], warnings }).split('\n')).toEqual([
    'warning: 2 tasks ("a", "c"): Idle.',
    'warning: task "b": Other.',
    'warning: x.js:3: task "d": Idle.',
    'Checked 4 tasks: 0 errors, 4 warnings.',
  ])
})
