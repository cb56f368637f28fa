// Has a real model play both the agent and the user in a few tasks of τ²-bench, and prints the conversations.
// usage: npx tsx scripts/real-model/tau2.ts CHECKOUT [MODEL]
import { startRostrum } from '../../test/support/server.ts'
import { startRealModel } from './model.ts'

/** Telecom's policy alone nearly fills this server's context. None of these tasks needs a judge. */
const TASKS = { 'tau2-retail': ['0', '1'], 'tau2-airline': ['0', '1'] }

const [checkout, name] = process.argv.slice(2)
if (!checkout) throw new Error('Name a checkout of τ²-bench.')
const model = await startRealModel(name)
const rostrum = await startRostrum()

try {
  const { code, stderr } = await rostrum.cli(['suites', 'import', 'tau2', checkout])
  if (code !== 0) throw new Error(stderr)
  const settings = { baseUrl: model.url, local: true, maxConcurrency: 1, params: { max_tokens: 200 } }
  await rostrum.call('POST', '/v1/models', { id: model.name, ...settings })

  for (const [suite, tasks] of Object.entries(TASKS)) {
    const flags = ['--model', model.name, '--user', model.name, '--repetitions', '1', '--concurrency', '1']
    const { stdout } = await rostrum.cli(['eval', suite, ...flags, '--max-turns', '4', '--task', ...tasks])
    console.log(`# ${suite}\n${stdout}`)
    const [{ id }] = await rostrum.all('/v1/evaluations')
    for (const episode of await rostrum.episodes(id)) {
      console.log(`\n${episode.task} ${episode.status} after ${episode.turns} turns. ${episode.diagnosis?.text ?? ''}`)
      const { messages } = await rostrum.call('GET', `/v1/episodes/${episode.id}`)
      for (const { role, content, tool_calls } of messages.slice(1)) {
        console.log(`  ${role}: ${JSON.stringify(tool_calls ?? content).slice(0, 200)}`)
      }
    }
  }
} finally {
  await rostrum.stop()
  model.stop()
}
