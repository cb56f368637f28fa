// Whether Rostrum keeps out of the way of slow models, and whether a large evaluation costs more for each episode.
import { readdirSync, readFileSync } from 'node:fs'
import { startRostrum } from '../test/support/server.ts'
import { startEndpoint } from './speed/endpoint.ts'
import { registerModels, TURNS, timeEvaluation } from './speed/evaluate.ts'
import { verdict } from './verdict.ts'

const endpoint = await startEndpoint()

/** Read from /proc, so this needs Linux. */
function runtimeOf(server: number): { megabytes: number; files: number } {
  const children = readFileSync(`/proc/${server}/task/${server}/children`, 'utf8').trim().split(' ')
  const pid = children.find((child) => readFileSync(`/proc/${child}/comm`, 'utf8').startsWith('workerd'))
  const [, kilobytes] = readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmRSS:\s+(\d+)/) ?? []
  return { megabytes: Number(kilobytes) / 1024, files: readdirSync(`/proc/${pid}/fd`).length }
}

/** One evaluation on a new server, with the most memory and open files that its runtime held. */
async function measure(model: string, episodes: number, concurrency: number) {
  const rostrum = await startRostrum()
  const samples: ReturnType<typeof runtimeOf>[] = []
  const sampler = setInterval(() => samples.push(runtimeOf(rostrum.pid)), 250)
  try {
    await registerModels(rostrum, endpoint)
    const { seconds } = await timeEvaluation(rostrum, model, episodes, concurrency)
    const course = samples.map(({ megabytes }) => megabytes)
    const peak = { megabytes: Math.max(...course), files: Math.max(...samples.map(({ files }) => files)) }
    console.log(
      `${episodes} episodes, ${concurrency} at a time: ${seconds.toFixed(1)} s, ${peak.megabytes.toFixed(0)} MB, ${peak.files} open files`,
    )
    const fifths = [1, 2, 3, 4, 5].map((fifth) => course[Math.ceil((fifth * course.length) / 5) - 1]?.toFixed(0))
    console.log(`  MB after each fifth of the time: ${fifths.join(', ')}`)
    return { seconds, ...peak }
  } finally {
    clearInterval(sampler)
    await rostrum.stop()
  }
}

const slow = await measure('slow', 3000, 200)
const overIdeal = slow.seconds / ((3000 / 200) * TURNS)
verdict('Wall time over the ideal, with replies that take 1 s', overIdeal.toFixed(3), 'at most 1.1', overIdeal <= 1.1)

const small = await measure('instant', 3000, 50)
const large = await measure('instant', 30_000, 50)
const ratios = {
  'Time for each episode': large.seconds / 10 / small.seconds,
  'Peak memory': large.megabytes / small.megabytes,
  'Peak open files': large.files / small.files,
}
for (const [name, ratio] of Object.entries(ratios)) {
  verdict(`${name}, at 30,000 episodes over 3,000`, ratio.toFixed(2), 'at most 1.3', ratio <= 1.3)
}
endpoint.stop()
