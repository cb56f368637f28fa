// Evaluates a real model on examples/support-agent, and leaves the offline report in .cache/.
// usage: npx tsx scripts/real-model/program.ts [MODEL], with that example's requirements on the PATH.
import { resolve } from 'node:path'
import { startRostrum } from '../../test/support/server.ts'
import { startRealModel } from './model.ts'

const model = await startRealModel(process.argv[2])
const rostrum = await startRostrum()
const out = resolve('.cache/support-agent.html')

try {
  const params = { temperature: 0, max_tokens: 300 }
  await rostrum.call('POST', '/v1/models', { id: model.name, baseUrl: model.url, local: true, params })
  const program = ['--run', 'pytest -q "$ROSTRUM_TASK"', '--tasks', 'tests.txt', '--concurrency', '1']
  const args = ['eval', ...program, '--model', model.name, '--repetitions', '1', '--out', out]
  const { stdout, stderr } = await rostrum.cli(args, { cwd: 'examples/support-agent' })
  console.log(`${stdout || stderr}\nOffline report: ${out}\n`)
  const [{ id }] = await rostrum.all('/v1/evaluations')
  for (const { task, status, turns, diagnosis } of await rostrum.episodes(id)) {
    console.log(`${task} ${status} at turn ${turns}. ${diagnosis?.text ?? ''}`)
  }
} finally {
  await rostrum.stop()
  model.stop()
}
