// The turn loop with plain values: a counter for an environment, and a list of replies for a model.
import { expect, test } from 'vitest'
import { BudgetError, ConstraintError, ModelError } from '../../src/core/errors.ts'
import { playEpisode } from '../../src/episodes/turn-loop.ts'
import { callTool, callTools, say } from '../support/stand-in.ts'

const add = (amount) => callTool('add', { amount })

/** Passes if the counter ends at 3. Each of `replies` is a message, a whole reply, or an error to throw. */
function setUp(replies, { environment = {}, settings = {}, user = [], journal = new Map() } = {}) {
  const seen = { requests: [], userRequests: [], toolRuns: 0, closes: 0 }
  let counter = 0
  const opened = {
    messages: [{ role: 'user', content: 'Count to 3.' }],
    tools: [{ type: 'function', function: { name: 'add' } }],
    call(request) {
      seen.toolRuns += 1
      counter += JSON.parse(request.arguments).amount
      return { content: String(counter), failed: false }
    },
    refuse: (problem) => `Refused: ${problem}`,
    grade: () => ({ passed: counter === 3, expected: 3, actual: counter, missing: [], unexpected: [], untold: [] }),
    close: () => void seen.closes++,
    ...environment,
  }
  const modelOf = (id, script, requests) => ({
    record: { spec: { id } },
    async complete(request) {
      const next = script[requests.push(request) - 1]
      if (next instanceof Error) throw next
      return { model: id, finishReason: 'stop', ...(next.role ? { message: next } : next) }
    },
  })
  async function once(path, produce) {
    if (!journal.has(path)) journal.set(path, await produce())
    return journal.get(path)
  }
  const context = {
    host: { resolve: async (id) => modelOf(id, user, seen.userRequests) },
    meter: { calls: [] },
    journal: { once },
    signal: new AbortController().signal,
    constraints: {},
  }
  const suite = { maxTurns: 10, open: async () => opened }
  const model = modelOf('agent', replies, seen.requests)
  return { seen, played: playEpisode({ suite, start: { task: 'count' }, settings, context, model }) }
}

test('tool results go back to the model in order, until it replies in words', async () => {
  const { seen, played } = setUp([callTools(['add', { amount: 1 }], ['add', { amount: 2 }]), say('Three.')])
  expect(await played).toMatchObject({
    outcome: { status: 'passed', turns: 2, tally: { toolCalls: { add: 2 } } },
    transcript: { ending: 'reply' },
  })
  expect(seen.requests[1].messages.slice(2)).toMatchObject([{ content: '1' }, { content: '3' }])
  expect(seen.closes).toBe(1)
})

test.each([
  ['turn_limit', [add(1), add(1), add(1)], { settings: { maxTurns: 2 } }, 2],
  ['cut_off', [{ message: add(3), finishReason: 'length' }], {}, 0],
  ['stop', [add(3)], { environment: { stops: () => true } }, 0],
  ['cost_limit', [add(1), new ConstraintError('maxCostUsd', 'No room.')], {}, 1],
])('an episode that ends as %s is graded as it stands', async (ending, replies, options, actual) => {
  expect(await setUp(replies, options).played).toMatchObject({
    outcome: { status: 'failed' },
    transcript: { ending, actual },
  })
})

test("a broken tool call runs nothing, and counts toward the suite's limit", async () => {
  const message = add(3)
  const broken = { message, brokenCalls: { [message.tool_calls[0].id]: { problem: 'Not JSON.', written: '{' } } }
  const { seen, played } = setUp([broken, broken], { environment: { limits: { steps: 100, failedCalls: 2 } } })
  expect((await played).transcript).toMatchObject({ ending: 'error_limit', failedCalls: { length: 2 } })
  expect([seen.toolRuns, seen.requests[1].messages.at(-1).content]).toEqual([0, 'Refused: Not JSON.'])
})

test("an infrastructure error is not the model's failure", async () => {
  const { seen, played } = setUp([
    add(3),
    new ModelError(502, 'upstream_key', 'Bad key.', { model: 'agent', fatal: true }),
  ])
  expect(await played).toMatchObject({ outcome: { status: 'error', diagnosis: { text: 'Bad key.' } }, fatal: true })
  expect(seen.closes).toBe(1)
})

test('a spent budget gives no result, so that the episode can go on later', async () => {
  const { seen, played } = setUp([add(1), new BudgetError('Spent.')])
  await expect(played).rejects.toThrow('Spent.')
  expect(seen.closes).toBe(1)
})

test('a simulated user hears what the agent says, and none of its tool calls', async () => {
  const environment = { user: { system: 'You want 3.', tools: [] }, stops: ({ content }) => content === 'Bye.' }
  const options = { environment, settings: { user: 'user' }, user: [say('By 3.'), say('Bye.')] }
  const { seen, played } = setUp([say('By how much?'), add(3), say('Done.')], options)
  expect(await played).toMatchObject({ outcome: { status: 'passed', turns: 3 }, transcript: { ending: 'stop' } })
  expect(seen.userRequests[1].messages.map(({ role, content }) => `${role}: ${content}`)).toEqual([
    'system: You want 3.',
    'assistant: Count to 3.',
    'user: By how much?',
    'assistant: By 3.',
    'user: Done.',
  ])
})

test("a replay takes an external environment's results from the journal", async () => {
  const options = { environment: { external: true }, journal: new Map() }
  await setUp([add(3), say('Three.')], options).played
  const { seen, played } = setUp([add(3), say('Three.')], options)
  expect((await played).transcript.messages[2].content).toBe('3')
  expect(seen.toolRuns).toBe(0)
})
