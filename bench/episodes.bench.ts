// Episodes a second against an instant endpoint: Rostrum with every turn durable, promptfoo, Inspect AI and a bare loop.
import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { cleanEnv, startRostrum, tempFolder } from '../test/support/server.ts'
import { playEpisode } from './peers/episode.mjs'
import { startEndpoint } from './speed/endpoint.ts'
import { registerModels, TURNS, timeEvaluation } from './speed/evaluate.ts'
import { isolate, PEERS, PEERS_NODE } from './speed/isolate.ts'
import { inRounds } from './speed/rounds.ts'
import { verdict } from './verdict.ts'

const EPISODES = 3000
const CONCURRENCY = 50

isolate()
const folder = tempFolder()
const endpoint = await startEndpoint()

/** One of Rostrum's episodes, for the peers to play: the same prompt, tools and results. */
let script: object | undefined

/** A peer is timed from its first call to its last, so that its start and its closing report cost it nothing. */
async function timePeer(name: string, run: () => Promise<unknown>): Promise<number> {
  await endpoint.traffic()
  await run()
  const { calls, firstAt, lastAt } = await endpoint.traffic()
  if (calls !== EPISODES * TURNS) throw new Error(`${name} made ${calls} calls, not ${EPISODES * TURNS}.`)
  return (1000 * EPISODES) / (lastAt - firstAt)
}

function runPeer(command: string, args: string[], env: object): Promise<unknown> {
  return promisify(execFile)(command, args, {
    cwd: folder,
    env: cleanEnv({ HOME: mkdtempSync(join(folder, 'home-')), ...env }),
    maxBuffer: 2 ** 28,
  })
}

/** Like each peer, it starts cold and with no data. */
async function timeRostrum(env: object = {}): Promise<number> {
  const rostrum = await startRostrum({ env })
  try {
    await registerModels(rostrum, endpoint)
    const { id, seconds } = await timeEvaluation(rostrum, 'instant', EPISODES, CONCURRENCY)
    const { data } = await rostrum.call('GET', `/v1/evaluations/${id}/episodes?limit=1`)
    const { messages, tools } = await rostrum.call('GET', `/v1/episodes/${data[0].id}`)
    const results = { cerca_volo: messages[3].content, prenota_volo: messages[5].content }
    script = { url: endpoint.url, messages: messages.slice(0, 2), tools, results }
    return EPISODES / seconds
  } finally {
    await rostrum.stop()
  }
}

function runBareLoop(): Promise<unknown> {
  const playShare = async (): Promise<void> => {
    for (let played = 0; played < EPISODES / CONCURRENCY; played++) await playEpisode(script)
  }
  return Promise.all(Array.from({ length: CONCURRENCY }, playShare))
}

function runPromptfoo(): Promise<unknown> {
  const tests = Array.from({ length: EPISODES }, (_, n) => ({
    vars: { n },
    assert: [{ type: 'contains', value: 'V282' }],
  }))
  const config = { prompts: ['{{n}}'], providers: [{ id: `file://${PEERS}/episode.mjs`, config: script }], tests }
  writeFileSync(join(folder, 'promptfooconfig.json'), JSON.stringify(config))
  const flags = ['--no-cache', '--no-table', '--no-progress-bar', '--max-concurrency', String(CONCURRENCY)]
  const quiet = { PROMPTFOO_DISABLE_TELEMETRY: '1', PROMPTFOO_DISABLE_UPDATE: '1' }
  return runPeer(PEERS_NODE, [`${PEERS}/node_modules/.bin/promptfoo`, 'eval', ...flags], quiet)
}

function runInspect(): Promise<unknown> {
  writeFileSync(join(folder, 'script.json'), JSON.stringify(script))
  const args = [`${PEERS}/inspect_episodes.py`, 'script.json', String(EPISODES), String(CONCURRENCY)]
  return runPeer(`${PEERS}/.cache/inspect/bin/python`, args, {})
}

const contenders = {
  Rostrum: timeRostrum,
  promptfoo: () => timePeer('promptfoo', runPromptfoo),
  'bare loop': () => timePeer('bare loop', runBareLoop),
}
const rates = {
  ...(await inRounds(contenders, (rate) => rate)),
  'Rostrum, a runner each': await timeRostrum({ ROSTRUM_EPISODES_PER_RUNNER: '1' }),
  'Inspect AI': await timePeer('Inspect AI', runInspect),
}
for (const [name, rate] of Object.entries(rates)) {
  console.log(`${name.padEnd(24)}${rate.toFixed(0).padStart(6)} episodes a second`)
}

const ratio = rates.Rostrum / rates.promptfoo
verdict("Rostrum's rate over promptfoo's", ratio.toFixed(2), 'at least 2', ratio >= 2)
const ofBare = (rates.Rostrum / rates['bare loop']).toFixed(2)
console.log(`        Rostrum's rate over the bare loop's: ${ofBare} (long-run goal: 0.5)`)
endpoint.stop()
rmSync(folder, { recursive: true })
