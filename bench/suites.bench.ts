// The CPU that a suite takes for an episode, natively and in the sandbox, without a model or storage.
import { readFile } from 'node:fs/promises'
import { build } from 'esbuild'
import { fuelledQuickJs } from '../scripts/build-suite-support.js'
import { esbuildTextImports } from '../scripts/text-imports.js'
import { bundleSuite } from '../src/cli/suites/bundle.ts'
import { playScript, withEnvironment } from '../src/suites/check/play-script.ts'
import { viaggiSuites } from '../src/suites/viaggi/viaggi-suite.ts'
import { verdict } from './verdict.ts'

/** The sandbox imports text and WebAssembly in ways that only a bundler resolves. */
async function importSandbox() {
  Object.assign(globalThis, { quickJs: await WebAssembly.compile(await readFile(await fuelledQuickJs())) })
  const compiled = {
    name: 'compiled',
    setup: (bundler) =>
      bundler.onLoad({ filter: /sandbox.wasm\.ts$/ }, () => ({ contents: 'export const quickJsWasm = () => quickJs' })),
  }
  const { outputFiles } = await build({
    entryPoints: ['src/suites/module/sandboxed-suite.ts'],
    bundle: true,
    write: false,
    format: 'esm',
    conditions: ['workerd'],
    plugins: [esbuildTextImports, compiled],
  })
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`)
}

async function cpuPerEpisode(suite, episodes, { variants = false } = {}) {
  async function run(from) {
    for (let index = from; index < from + episodes; index++) {
      const start = {
        task: suite.tasks[index % suite.tasks.length].id,
        seed: variants ? index : undefined,
        episode: 'bench',
      }
      const { grade } = await withEnvironment(suite, start, async (world) =>
        playScript(world, (await world.scripts()).solution),
      )
      if (!grade.passed) throw new Error(`The reference fails ${start.task}.`)
    }
  }
  await run(0)
  const before = process.cpuUsage()
  await run(episodes)
  const { user, system } = process.cpuUsage(before)
  return (user + system) / 1000 / episodes
}

/** One order of many is cancelled, by its key or by a scan of them all. */
function shop(size, find) {
  const orders = Array.from({ length: size }, (_, id) => ({ id, status: 'open', items: [{ sku: `s${id}`, count: 2 }] }))
  return `export default { state: JSON.parse(${JSON.stringify(JSON.stringify({ orders }))}),
    tools: { cancel: { run({ orders }, { id }) { ${find}.status = 'cancelled' } } },
    tasks: [{ id: 'cancel', prompt: 'Cancel it.', solve(call) { call('cancel', { id: ${size - 1} }) } }] }`
}

const { sandboxedSuite } = await importSandbox()
const sandboxed = (source) => sandboxedSuite({ id: 'bench', version: '1', source })

const scan = 'orders.find((order) => order.id === id)'
for (const [label, milliseconds, most] of [
  ['viaggi-long, built in', await cpuPerEpisode(viaggiSuites[1], 3000), 1],
  ['viaggi-long, a new variant each time', await cpuPerEpisode(viaggiSuites[1], 1000, { variants: true }), 2],
  [
    'helpdesk, in the sandbox',
    await cpuPerEpisode(await sandboxed(await bundleSuite('examples/helpdesk/suite.ts')), 300),
    10,
  ],
  [
    '10,000 records, one changed by its index',
    await cpuPerEpisode(await sandboxed(shop(10_000, 'orders[id]')), 20),
    100,
  ],
  ['10,000 records, one changed after a scan', await cpuPerEpisode(await sandboxed(shop(10_000, scan)), 10), 300],
]) {
  verdict(label, `${milliseconds.toFixed(2)} ms an episode`, `under ${most} ms`, milliseconds < most)
}
