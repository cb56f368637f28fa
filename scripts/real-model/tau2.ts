// Has a real model play both the agent and the user in a few retail tasks of τ²-bench, and prints the conversations.
// usage: npx tsx scripts/real-model/tau2.ts CHECKOUT MAX_TURNS TASK…
import { startRostrum } from '../../test/support/server.ts'
import { startRealModel } from './model.ts'

const [checkout, maxTurns, ...tasks] = process.argv.slice(2)
if (tasks.length === 0) throw new Error('Give a checkout of τ²-bench, the most turns, and tasks that need no judge.')
const model = await startRealModel()
const rostrum = await startRostrum()

try {
  const { code, stderr } = await rostrum.cli(['suites', 'import', 'tau2', checkout])
  if (code !== 0) throw new Error(stderr)
  const settings = { baseUrl: model.url, local: true, maxConcurrency: 1, params: { max_tokens: 200 } }
  await rostrum.call('POST', '/v1/models', { id: model.name, ...settings })

  const flags = ['--model', model.name, '--user', model.name, '--repetitions', '1', '--concurrency', '1']
  const run = await rostrum.cli(['eval', 'tau2-retail', ...flags, '--max-turns', maxTurns, '--task', ...tasks])
  if (!run.stdout) throw new Error(run.stderr)
  console.log(run.stdout)
  const [{ id }] = await rostrum.all('/v1/evaluations')
  for (const episode of await rostrum.episodes(id)) {
    console.log(`\n${episode.task} ${episode.status} after ${episode.turns} turns. ${episode.diagnosis?.text ?? ''}`)
    const { messages } = await rostrum.call('GET', `/v1/episodes/${episode.id}`)
    for (const { role, content, tool_calls } of messages.slice(1)) {
      console.log(`  ${role}: ${JSON.stringify(tool_calls ?? content).slice(0, 200)}`)
    }
  }
} finally {
  await rostrum.stop()
  model.stop()
}
