// What `eval --run` adds to each episode, over running the same program straight against its endpoint.
import { execFile } from 'node:child_process'
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { cleanEnv, startRostrum, tempFolder } from '../test/support/server.ts'
import { startEndpoint } from './speed/endpoint.ts'
import { registerModels } from './speed/evaluate.ts'
import { inRounds } from './speed/rounds.ts'
import { timed, verdict } from './verdict.ts'

const EPISODES = 200
const TARGET_MS = 50

const call = (turn: number): string =>
  `curl -fsS "$OPENAI_BASE_URL/chat/completions" -H "authorization: Bearer $OPENAI_API_KEY" -o /dev/null ` +
  `-d '{"model": "instant", "messages": [{"role": "user", "content": "Turn ${turn}"}]}'`
const PROGRAM = [1, 2, 3].map(call).join(' && ')

const folder = tempFolder()
const tasks = join(folder, 'tasks.txt')
writeFileSync(tasks, Array.from({ length: EPISODES }, (_, n) => `task-${n}\n`).join(''))
const endpoint = await startEndpoint()

async function alone(): Promise<number> {
  const env = cleanEnv({ OPENAI_BASE_URL: endpoint.url })
  const { ms } = await timed(async () => {
    for (let run = 0; run < EPISODES; run++) await promisify(execFile)('sh', ['-c', PROGRAM], { env })
  })
  return ms / EPISODES
}

/** One at a time, so that no wait is hidden. The command's own start is included, and so is a budget. */
async function evaluated(): Promise<number> {
  const rostrum = await startRostrum()
  try {
    await registerModels(rostrum, endpoint)
    const settings = ['--model', 'instant', '--repetitions', '1', '--concurrency', '1', '--budget', '5', '--json']
    const { value, ms } = await timed(() => rostrum.cli(['eval', '--run', PROGRAM, '--tasks', tasks, ...settings]))
    const [{ mean, graded }] = JSON.parse(value.stdout).leaderboard
    if (mean !== 1 || graded !== EPISODES)
      throw new Error(`Only ${graded} episodes were graded, with a mean of ${mean}.`)
    return ms / EPISODES
  } finally {
    await rostrum.stop()
  }
}

const ms = await inRounds({ alone, evaluated }, (each) => each)
console.log(
  `A program of three calls takes ${ms.alone.toFixed(1)} ms alone, and ${ms.evaluated.toFixed(1)} ms as an episode.`,
)
const added = ms.evaluated - ms.alone
const figure = `${added.toFixed(1)} ms, or ${(added / ms.alone).toFixed(2)} times that program's own time`
verdict('Added to an episode', figure, `under ${TARGET_MS} ms`, added < TARGET_MS)
endpoint.stop()
rmSync(folder, { recursive: true })
