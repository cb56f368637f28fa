import { expect, test } from 'vitest'
import { sandboxedSuite } from '../../src/suites/module/sandboxed-suite.ts'
import { runScript } from '../../src/suites/sandbox/script.ts'
import { library } from './modules.ts'

test.each([
  ['console.log("a", { b: [1n] }); 6 * 7', { output: 'a {"b":["1"]}\n42' }],
  ['const x = await Promise.resolve(2); return x + 1', { output: '3' }],
  ['console.log(1)\nthrow new RangeError("no")', { output: '1', error: 'RangeError: no (line 2)' }],
  ['let = = 1', { output: '', error: expect.stringContaining('SyntaxError') }],
  ['console.log("before"); new ArrayBuffer(1e9)', { output: 'before', error: expect.stringContaining('48 MB') }],
  ['new Promise(() => {})', { output: '', error: expect.stringContaining('nothing will resolve') }],
  [
    'for (let i = 0; i < 1e4; i++) console.log(i)',
    { output: expect.stringMatching(/^0\n1\n[\s\S]{15996}\n\[output cut short]$/) },
  ],
])('%s', async (code, result) => {
  expect(await runScript(code)).toEqual(result)
})

test('scripts and episodes that run side by side see nothing of each other', async () => {
  const suite = await sandboxedSuite({ id: 'test', version: '1', source: library({ before: 'globalThis.secret = 1' }) })
  const environment = await suite.open({ task: 'lend-emma', episode: 'test' })
  const [first, , second] = await Promise.all([
    runScript('globalThis.mine = 1; typeof secret'),
    environment.call({ name: 'lend', arguments: '{"id": "b1"}' }),
    runScript('typeof mine'),
  ])
  expect([first.output, second.output]).toEqual(['undefined', 'undefined'])
  expect((await environment.grade({ messages: [] })).passed).toBe(true)
})

test("a suite that fills the memory does not fail another's episode", async () => {
  const hoarder = (id) =>
    sandboxedSuite({ id, version: '1', source: library({ before: `globalThis.${id} = new Uint8Array(30e6)` }) })
  const suites = [await hoarder('a'), await hoarder('b')]
  const episodes = await Promise.all(suites.map((suite) => suite.open({ task: 'lend-emma', episode: 'test' })))
  for (const episode of episodes) await episode.call({ name: 'lend', arguments: '{"id": "b1"}' })
  for (const episode of episodes) expect((await episode.grade({ messages: [] })).passed).toBe(true)
})
