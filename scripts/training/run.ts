// Runs a Python example against a real server with scripted experts, and fails unless it did what it is there to show.
//   PYTHON=venv/bin/python npx tsx scripts/training/run.ts openenv|trl [more arguments for train.py]
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { cleanEnv } from '../../test/support/server.ts'
import { CAPITALS, PRICES, startForTrainers } from '../../test/support/trainer.ts'

const EXAMPLES = resolve(import.meta.dirname, '../../examples')
const NO_TELEMETRY = { HF_HUB_DISABLE_TELEMETRY: '1', GRADIO_ANALYTICS_ENABLED: 'False', DO_NOT_TRACK: '1' }
const ONE_THREAD = { OMP_NUM_THREADS: '1', MKL_NUM_THREADS: '1', TOKENIZERS_PARALLELISM: 'false' }

const [name, ...extra] = process.argv.slice(2)
if (name !== 'openenv' && name !== 'trl') throw new Error('Name the example to run: openenv or trl.')
const { rostrum, stop } = await startForTrainers()

async function python(script: string, args: string[]): Promise<void> {
  const env = cleanEnv({ ...NO_TELEMETRY, ...ONE_THREAD, ROSTRUM_URL: rostrum.url, ROSTRUM_API_KEY: rostrum.key })
  const child = spawn(process.env.PYTHON ?? 'python3', [join(EXAMPLES, script), ...args], { env, stdio: 'inherit' })
  const [code] = await once(child, 'close')
  assert.equal(code, 0, `${script} failed`)
}

async function exported(trainer: string): Promise<{ passed: boolean; toolCalls: object; costUsd: number }[]> {
  const text: string = await rostrum.call('GET', `/v1/rollouts?trainer=${trainer}`)
  return text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []))
}

async function openEnv(): Promise<void> {
  const { stdout } = await rostrum.cli(['rollouts', 'openenv', 'library'])
  await python('openenv/play.py', [stdout.trim()])
  const outcomes = (await exported('default')).map(({ passed }) => passed)
  assert.deepEqual(outcomes, [true, true], 'each client should have passed one episode')
}

/** A reply passes if it holds the capital anywhere. A tiny model rarely keeps to a question suite's answer format. */
const MENTIONS = `export default {
  system: 'Answer in one short sentence.',
  state: {},
  tools: {},
  tasks: Object.entries(${JSON.stringify(CAPITALS)}).map(([id, capital]) => (
    { id, prompt: 'What is the capital of ' + id + '?', solve: () => capital }
  )),
}`

async function trl(): Promise<void> {
  await rostrum.call('POST', '/v1/suites', { id: 'mentions', source: MENTIONS })
  const out = join(rostrum.folder, 'conductor')
  const experts = Object.keys(PRICES).flatMap((id) => ['--expert', id])
  const small = ['--steps', '3', '--group-size', '4', '--max-turns', '3', '--turn-tokens', '32']
  const model = ['--model', 'HuggingFaceTB/SmolLM2-135M-Instruct']
  await python('trl/train.py', ['mentions', ...model, ...experts, ...small, '--out', out, ...extra])

  const state = JSON.parse(readFileSync(join(out, 'trainer_state.json'), 'utf8'))
  const steps: Record<string, number>[] = state.log_history.filter((entry: object) => 'grad_norm' in entry)
  console.table(steps, ['step', 'rostrum/reward', 'grad_norm'])
  const episodes = await exported('trl')
  const passed = episodes.filter((episode) => episode.passed).length
  const delegated = episodes.filter((episode) => episode.costUsd > 0).length
  console.log(`${episodes.length} episodes were graded: ${passed} passed, and ${delegated} called an expert.`)
  assert.equal(steps.length, state.max_steps, 'every optimiser step should have run')
  assert.ok(episodes.length > 0, 'no episode was graded')
}

try {
  await (name === 'trl' ? trl() : openEnv())
} finally {
  await stop()
}
