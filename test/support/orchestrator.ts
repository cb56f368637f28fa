// A server with scripted models, whose scripts each test sets.
import { afterAll, beforeAll, beforeEach } from 'vitest'
import { startRostrum } from './server.ts'
import { callTool, say, startStandIn } from './stand-in.ts'

export const QUESTION = [{ role: 'user', content: 'What is the ferry called?' }]

export const BIG = 'acme/big-1'

const MODELS = {
  lead: { price: { input: 1, output: 1 }, local: true },
  [BIG]: { price: { input: 20, output: 80 }, family: 'Acme', card: 'acme/big-1, by ACME, is good at proofs.' },
  small: { price: { input: 0.5, output: 2 }, local: true, card: 'Good at small talk.' },
}

export const ask = (alias) => () => callTool(alias, { question: 'Which ferry?' })
export const rows = (calls) => calls.map(({ model, role }) => `${role} ${model}`)
export const namesOf = (body) => (body.tools ?? []).map((tool) => tool.function.name)
export const resultsOf = (body) => body.messages.filter(({ role }) => role === 'tool').map(({ content }) => content)

/** Gives the replies one a request, and the last one from then on. A reply may be a function of the request. */
export function inTurn(...replies) {
  let turn = 0
  return (body, exchange) => {
    const reply = replies[Math.min(turn++, replies.length - 1)]
    return typeof reply === 'function' ? reply(body, exchange) : reply
  }
}

export function failWith(status, message) {
  return (_body, { response }) => void response.writeHead(status).end(JSON.stringify({ error: { message } }))
}

export function useStage() {
  let made = 0
  const stage = {
    rostrum: undefined,
    standIn: undefined,
    scripts: undefined,
    /** The bodies that a model was sent in this test. */
    sent: (model) => stage.standIn.exchanges.map(({ body }) => body).filter((body) => body.model === model),
    async orchestrator(fields = {}) {
      const spec = { id: `band-${++made}`, kind: 'orchestrator', conductor: 'lead', models: [BIG, 'small'] }
      return (await stage.rostrum.call('POST', '/v1/models', { ...spec, ...fields })).id
    },
    async chat(model, fields = {}) {
      const response = await stage.rostrum.request('POST', '/v1/chat/completions', {
        model,
        messages: QUESTION,
        ...fields,
      })
      const calls = await stage.rostrum.all(`/v1/calls?request=${response.headers.get('x-request-id')}`)
      return { ...response, calls, message: response.body.choices?.[0].message }
    },
  }
  beforeAll(async () => {
    stage.standIn = await startStandIn((body, exchange) =>
      (stage.scripts[body.model] ?? (() => say(`${body.model} says hello`)))(body, exchange),
    )
    stage.rostrum = await startRostrum()
    for (const [id, fields] of Object.entries(MODELS)) {
      await stage.rostrum.call('POST', '/v1/models', {
        id,
        baseUrl: stage.standIn.url,
        params: { max_tokens: 100 },
        ...fields,
      })
    }
  })
  beforeEach(() => {
    stage.scripts = {}
    stage.standIn.exchanges.length = 0
  })
  afterAll(async () => {
    stage.standIn?.close()
    await stage.rostrum?.stop()
  })
  return stage
}
