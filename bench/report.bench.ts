// How well a report's statistics hold, and what a large report takes to render.
import { execFileSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'
import { esbuildTextImports } from '../scripts/text-imports.js'
import { LIMITS } from '../src/core/limits.ts'
import { startRostrum, tempFolder } from '../test/support/server.ts'
import { falseAlarms, intervalCoverage, pairedCoverage, WORLDS } from '../test/support/simulated-suites.ts'
import { repeatEpisodes } from './report/repeat.ts'
import { timed, verdict } from './verdict.ts'

const WORKER_CPU_MS = 30_000
/** Of a Worker's 128 MB, this leaves the rest to the server's own code and to other requests. */
const HEAP_MB = 96

const percent = (share: number): string => `${(share * 100).toFixed(1)}%`
const kilobytes = (bytes: number): string => `${Math.round(bytes / 1000)} KB`

function simulate(tasks: number, repetitions: number): void {
  const size = { tasks, repetitions, trials: 4000 }
  const all = (measure: typeof falseAlarms): number[] => WORLDS.map((world) => measure(world, size))
  const [score, paired] = [Math.min(...all(intervalCoverage)), Math.min(...all(pairedCoverage))]
  const alarms = Math.max(...all(falseAlarms))
  const label = `${tasks} tasks × ${repetitions}`
  verdict(`${label}, a score's interval covers`, percent(score), 'at least 90%', score >= 0.9)
  verdict(`${label}, a difference's interval covers`, percent(paired), 'at least 90%', paired >= 0.9)
  verdict(`${label}, false alarms`, percent(alarms), 'at most 5%', alarms <= 0.05)
}

/** workerd does not enforce the memory limit locally, so the same code renders in a Node process whose heap is capped. */
async function renderWithinLimits(sizes: [models: number, tasks: number, repetitions: number][]): Promise<void> {
  const folder = tempFolder()
  const outfile = join(folder, 'render.cjs')
  const entryPoints = [join(import.meta.dirname, 'report/render.ts')]
  await build({
    entryPoints,
    outfile,
    bundle: true,
    platform: 'node',
    external: ['canvas'],
    plugins: [esbuildTextImports],
  })
  for (const size of sizes) {
    const output = execFileSync(process.execPath, [`--max-old-space-size=${HEAP_MB}`, outfile, ...size.map(String)])
    const { episodes, cpuMs, bytes } = JSON.parse(String(output))
    const figure = `${Math.round(cpuMs)} ms of CPU, ${kilobytes(bytes)}`
    verdict(
      `${episodes} episodes (${size.join(' × ')}) in a ${HEAP_MB} MB heap`,
      figure,
      'under 30 s',
      cpuMs < WORKER_CPU_MS,
    )
  }
  rmSync(folder, { recursive: true })
}

async function serve(): Promise<void> {
  const rostrum = await startRostrum()
  try {
    const models = ['reference', 'tempted', 'hasty', 'idle'].map((name) => `baseline/${name}`)
    const { id, reportUrl } = await rostrum.evaluate({ suite: 'viaggi-long', models, variants: 2, repetitions: 1 })
    await rostrum.kill()
    await repeatEpisodes(rostrum.folder, id, 417, 12)
    await rostrum.start()
    // workerd may close a connection that idled through a slow request, just as the next one is sent on it.
    const get = (path: string): Promise<string> =>
      rostrum.call('GET', path, undefined, { headers: { connection: 'close' } })
    const episodes = (await get(`/v1/evaluations/${id}/episodes?format=csv`)).split('\r\n').length - 2
    const paths = { 'first view': reportUrl, 'later view': reportUrl, 'offline file': `/v1/evaluations/${id}/report` }
    for (const [label, path] of Object.entries(paths)) {
      const { value: page, ms } = await timed(() => get(path))
      verdict(
        `${episodes} episodes in workerd, ${label}`,
        `${Math.round(ms)} ms, ${kilobytes(Buffer.byteLength(page))}`,
        'under 30 s',
        ms < WORKER_CPU_MS,
      )
    }
  } finally {
    await rostrum.stop()
  }
}

simulate(6, 2)
simulate(6, 10)
simulate(50, 2)
await renderWithinLimits([
  [8, 6, 2],
  [20, 500, 2],
  [2, 10_000, 1],
  [25, 1000, 4],
  [8, 15_000, 1],
  [200, 100, 5],
  [LIMITS.episodesPerEvaluation / LIMITS.tasksPerEvaluation, LIMITS.tasksPerEvaluation, 1],
])
await serve()
