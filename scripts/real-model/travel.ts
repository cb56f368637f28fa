// Evaluates a real model on both travel suites, and leaves the offline reports, with every transcript, in .cache/.
// usage: npm run real-model -- [MODEL] [--device] [--protocol NAME] [--max-turns N] [--suite ID] [--task ID]
// MODEL is one that a running Ollama has. With --device it is reached through `rostrum connect`.
import { parseArgs } from 'node:util'
import { startCli, startRostrum, until } from '../../test/support/server.ts'
import { startRealModel } from './model.ts'

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    device: { type: 'boolean' },
    protocol: { type: 'string', default: 'chat' },
    task: { type: 'string', multiple: true, default: [] },
    'max-turns': { type: 'string', default: '14' },
    suite: { type: 'string', multiple: true, default: ['viaggi', 'viaggi-long'] },
  },
})
const model = await startRealModel(positionals[0])
const rostrum = await startRostrum()
const params = { temperature: 0, max_tokens: 300 }
const settings = { id: model.name, protocol: values.protocol, local: true, maxConcurrency: 1, params }
let connector: ReturnType<typeof startCli> | undefined

try {
  if (values.device) {
    const { connectToken } = await rostrum.call('POST', '/v1/models', { ...settings, kind: 'device' })
    const env = { ROSTRUM_URL: rostrum.url, ROSTRUM_API_KEY: connectToken }
    connector = startCli(['connect', model.name, '--upstream', model.url], { env })
    await until(async () => (await rostrum.call('GET', `/v1/models/${encodeURIComponent(model.name)}`)).online)
  } else {
    await rostrum.call('POST', '/v1/models', { ...settings, baseUrl: model.url })
  }
  console.log((await rostrum.cli(['models', 'check', model.name])).stdout)

  for (const suite of values.suite) {
    const out = `.cache/${model.name.replace(/[^\w.-]/g, '-')}-${suite}-${values.protocol}${values.device ? '-device' : ''}.html`
    // At temperature 0 a second repetition would only repeat the first.
    const { stdout, stderr } = await rostrum.cli([
      'eval',
      suite,
      '--model',
      model.name,
      '--repetitions',
      '1',
      '--max-turns',
      values['max-turns'],
      ...values.task.flatMap((task) => ['--task', task]),
      '--out',
      out,
    ])
    console.log(`# ${suite}\n${stdout || stderr}\nOffline report: ${out}\n`)
    const [{ id }] = await rostrum.all('/v1/evaluations')
    for (const { task, status, turns, diagnosis } of await rostrum.episodes(id)) {
      console.log(`${task} ${status} at turn ${turns}. ${diagnosis?.text ?? ''}`)
    }
  }
} finally {
  connector?.child.kill()
  await rostrum.stop()
  model.stop()
}
