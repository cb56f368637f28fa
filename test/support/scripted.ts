// One server and one stand-in for a test file, with a script for each model.
import { afterAll, beforeAll } from 'vitest'
import { startRostrum } from './server.ts'
import { startStandIn } from './stand-in.ts'

export const messages = [{ role: 'user', content: 'Hello' }]

export const refuse = (response, status, error, headers = {}) =>
  void response.writeHead(status, headers).end(JSON.stringify({ error }))

export const event = (chunk) => `data: ${JSON.stringify(chunk)}\n\n`

export const delta = (fields, finish_reason = undefined) =>
  event({ choices: [{ index: 0, delta: fields, finish_reason }] })

/** `rostrum` and `standIn` are there once the file's tests begin. */
export function useScriptedServer(price) {
  const scripts = new Map()
  const stage = {
    rostrum: undefined,
    standIn: undefined,
    scripts,
    /** Registers an endpoint that `script` answers for. It returns a way to see what reached it. */
    async scripted(id, script, settings = {}) {
      scripts.set(id, script)
      await stage.rostrum.call('POST', '/v1/models', { id, baseUrl: stage.standIn.url, price, ...settings })
      return () => stage.standIn.exchanges.filter(({ body }) => body.model === id)
    },
    chat: (model, fields = {}, options = {}) =>
      stage.rostrum.request('POST', '/v1/chat/completions', { model, messages, ...fields }, options),
    callsOf: (model) => stage.rostrum.all(`/v1/calls?model=${model}`),
    keyWithBudget: (budgetUsd) => stage.rostrum.call('POST', '/v1/keys', { name: 'app', scopes: ['chat'], budgetUsd }),
  }
  beforeAll(async () => {
    stage.rostrum = await startRostrum()
    stage.standIn = await startStandIn((body, wire) => scripts.get(body.model)(body, wire))
  })
  afterAll(async () => {
    stage.standIn.close()
    await stage.rostrum.stop()
  })
  return stage
}
