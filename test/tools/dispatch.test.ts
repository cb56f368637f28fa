// The same replies of a conductor, served by an orchestrator and stepped by a trainer.
import { beforeAll, expect, test } from 'vitest'
import { library } from '../suites/modules.ts'
import { BIG, inTurn, namesOf, resultsOf, useStage } from '../support/orchestrator.ts'
import { callTools, say } from '../support/stand-in.ts'

const stage = useStage()

const HAND_OVER = ['call_expert', { expert: 'expert-2' }]
const ASK = ['expert-2', { question: 'Which book?' }]
const LEND = ['lend', { id: 'b1' }]
const ANSWERED = 'small says hello'
const NOT_ALONE = 'Error: call_expert must be the only call of its turn.'
const NOT_RUN = 'Error: This was not run. Call it again, in a turn of its own.'

let orchestrator: string

beforeAll(async () => {
  await stage.rostrum.call('POST', '/v1/suites', { id: 'library', source: library() })
  orchestrator = await stage.orchestrator()
})

const open = (suite = 'library') =>
  stage.rostrum.call('POST', '/v1/episodes', { suite, task: 'lend-emma', experts: [BIG, 'small'] })
const step = (id, message) => stage.rostrum.call('POST', `/v1/episodes/${id}/step`, { message })

/** Plays these calls and then a closing reply, both ways. */
async function playBothWays(calls, suite = 'library') {
  const { id, tools } = await open(suite)
  const results = resultsOf(await step(id, callTools(...calls)))
  const stepped = { tools: namesOf({ tools }), results, passed: (await step(id, say('Done.'))).passed }

  stage.scripts = { lead: inTurn(callTools(...calls), say('Done.')) }
  const evaluation = { suite, tasks: ['lend-emma'], models: [orchestrator], repetitions: 1 }
  const { leaderboard } = await stage.rostrum.evaluate(evaluation)
  const last = stage.sent('lead').at(-1)
  return { stepped, served: { tools: namesOf(last), results: resultsOf(last), passed: leaderboard[0].mean === 1 } }
}

test.each([
  ['call_expert beside a question', [HAND_OVER, ASK], [NOT_ALONE, ANSWERED]],
  ['call_expert twice', [HAND_OVER, HAND_OVER], [NOT_ALONE, NOT_ALONE]],
  ["call_expert beside a suite's tool", [LEND, HAND_OVER], [NOT_RUN, NOT_ALONE]],
  ["a question beside a suite's tool", [LEND, ASK], [NOT_RUN, ANSWERED]],
  [
    'an unknown tool',
    [['burn', {}], LEND],
    [expect.stringContaining('no tool "burn". Use one of find, lend'), NOT_RUN],
  ],
  ['an unknown expert', [['call_expert', { expert: 'gpt' }]], [expect.stringContaining('expert-2')]],
  ['unreadable arguments', [['expert-1', '{"question": '], ASK], [expect.stringMatching(/^Error: /), ANSWERED]],
  ['17 calls', Array(17).fill(ASK), [...Array(16).fill(ANSWERED), 'Error: A turn takes at most 16 calls.']],
])('%s', async (_name, calls, results) => {
  const { served, stepped } = await playBothWays(calls)
  expect(served).toMatchObject({ results, passed: false })
  expect(stepped).toEqual(served)
})

test("a turn of the suite's tools alone is run by the suite", async () => {
  const { served, stepped } = await playBothWays([['find', { title: 'Emma' }], LEND])
  expect(served.passed).toBe(true)
  expect(stepped).toEqual(served)
})

test("a suite's own call_expert keeps its name", async () => {
  await stage.rostrum.call('POST', '/v1/suites', {
    id: 'clash',
    source: library().replace(/\bfind\b(?=: |')/g, 'call_expert'),
  })
  const { served, stepped } = await playBothWays([['call_expert', { title: 'Emma' }], LEND], 'clash')
  expect(served).toMatchObject({
    tools: ['call_expert', 'lend', 'expert-1', 'expert-2', 'rostrum_call_expert'],
    passed: true,
  })
  expect(stepped).toEqual(served)
})

test("a suite's call that was not run is hidden from the expert that takes over", async () => {
  const { id } = await open()
  await step(id, callTools(LEND, ASK))
  await step(id, callTools(HAND_OVER))
  expect(
    stage
      .sent('small')
      .at(-1)
      .messages.map(({ role }) => role),
  ).toEqual(['system', 'user'])
})
