// Has a real model try to write a small suite, which it leaves in .cache/.
// usage: npx tsx scripts/real-model/synthesis.ts [MODEL]
import { startRostrum } from '../../test/support/server.ts'
import { startRealModel } from './model.ts'

const model = await startRealModel(process.argv[2])
const rostrum = await startRostrum()

try {
  const settings = { local: true, maxConcurrency: 1, price: { input: 0, output: 0 }, params: { temperature: 0 } }
  await rostrum.call('POST', '/v1/models', { id: model.name, baseUrl: model.url, ...settings })
  const limits = ['--budget', '1', '--tasks', '2', '--tries', '1', '--max-output-tokens', '500']
  const flags = ['--model', model.name, '--out', `.cache/synthesis-${Date.now()}.js`, ...limits]
  const { stdout, stderr } = await rostrum.cli(['suites', 'synthesize', 'veterinary clinic', ...flags])
  console.log(stderr, stdout)
} finally {
  await rostrum.stop()
  model.stop()
}
