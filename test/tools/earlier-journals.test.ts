// Turns that release 0.1.0 dispatched differently must replay as it ran them.
import { expect, test } from 'vitest'
import { Conversation } from '../../src/episodes/conversation.ts'
import { DEFAULT_PROMPTS } from '../../src/routing/orchestrator/prompts.ts'
import { defaultFormat } from '../../src/routing/orchestrator/tool-format.ts'
import { conductorEnvironment } from '../../src/stepping/conductor-environment.ts'
import { viaggiSuites } from '../../src/suites/viaggi/viaggi-suite.ts'
import { QUESTION, resultsOf } from '../support/orchestrator.ts'
import { callTools, say } from '../support/stand-in.ts'

const experts = [{ id: 'small', alias: 'expert-1', card: undefined, price: null, latencyMs: null }]
const ASK = ['expert-1', { question: 'Which ferry?' }]
const HAND_OVER = ['call_expert', { expert: 'expert-1' }]

/** A context whose journal starts with these entries, and whose expert gives its call's path as its answer. */
function contextWith(entries = {}) {
  const journal = {
    async once(path, produce) {
      if (!(path in entries)) entries[path] = await produce()
      return entries[path]
    },
  }
  const complete = async (_request, { path }) => ({ model: 'small', message: say(path), finishReason: 'stop' })
  const host = { resolve: async (id) => ({ record: { spec: { id, kind: 'endpoint' } }, complete }) }
  return { host, journal, path: 'step/1', role: 'agent', signal: new AbortController().signal, explain() {} }
}

async function serve(entries) {
  const context = contextWith(entries)
  const format = defaultFormat({
    request: { messages: QUESTION },
    experts,
    tools: [],
    prompts: DEFAULT_PROMPTS,
    notes: [],
  })
  const reply = await format.act({ message: callTools(HAND_OVER, ASK) }, { context, finalContext: context })
  return reply?.message.content ?? resultsOf(format.prompt())
}

test('an orchestrator runs a hand-over beside another call only if its journal has it', async () => {
  expect(await serve({ 'step/1/call/1#setback': null, 'step/1/call/2#setback': null })).toBe('step/1/call/2')
  const entries = {}
  const refused = [expect.stringContaining('the only call'), 'step/1/call/1']
  expect([await serve(entries), await serve(entries)]).toEqual([refused, refused])
})

test("a trainer's episode of format 1 keeps the rules that it began with", async () => {
  const [suite] = viaggiSuites
  const inner = await suite.open({ task: suite.tasks[0].id, episode: 'earlier' })
  const [{ name, arguments: args }] = (await inner.scripts()).solution.calls
  const context = contextWith()
  const history = () => conversation.messages
  const environment = conductorEnvironment(inner, {
    format: 1,
    experts,
    tools: [],
    withheld: [],
    context,
    history,
    onOutput() {},
  })
  const conversation = new Conversation(environment, { maxTurns: 10, journal: context.journal })
  async function play(...calls) {
    const turn = { message: callTools(...calls) }
    environment.beginTurn(turn)
    return resultsOf({ messages: await conversation.step(turn) })
  }

  expect((await play([name, args], ASK))[1]).toBe('offered/expert-1/1')
  expect(conversation.failedCalls).toEqual([])
  expect(await play(...Array(17).fill(ASK))).toEqual(Array(17).fill('Error: A turn takes at most 16 calls.'))
})
