// A real language model behind a real server, for the scripts that measure Rostrum on real input.
// What it needs is installed under .cache/ on first use, which takes Python 3, and micromamba unless llama-server is on PATH.
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, openSync, renameSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { freePort } from '../../test/support/port.ts'
import { until } from '../../test/support/server.ts'

const CACHE = process.env.ROSTRUM_MODEL_CACHE ?? resolve(import.meta.dirname, '../../.cache/real-model')

function run(command: string, ...args: string[]): void {
  execFileSync(command, args, { stdio: ['ignore', 2, 2], env: { ...process.env, HF_HUB_DISABLE_TELEMETRY: '1' } })
}

function llamaServer(): string {
  if (!spawnSync('llama-server', ['--version']).error) return 'llama-server'
  const prefix = join(CACHE, 'llama')
  if (!existsSync(prefix))
    run('micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', 'llama.cpp=*=cpu*')
  return join(prefix, 'bin/llama-server')
}

function weightsOf(name: string): string {
  const file = join(CACHE, `${name}.gguf`)
  if (existsSync(file)) return file
  const python = join(CACHE, 'venv/bin/python')
  run('python3', '-m', 'venv', join(CACHE, 'venv'))
  run(python, '-m', 'pip', 'install', '-q', 'gguf', 'huggingface_hub', 'safetensors', 'ml_dtypes')
  run(python, join(import.meta.dirname, 'to_gguf.py'), `HuggingFaceTB/${name}`, `${file}.part`)
  renameSync(`${file}.part`, file)
  return file
}

export interface RealModel {
  name: string
  /** Its OpenAI-compatible base URL. */
  url: string
  stop(): void
}

/** Serves a SmolLM2 model with llama.cpp on loopback, one request at a time. */
export async function startRealModel(name = 'SmolLM2-360M-Instruct'): Promise<RealModel> {
  mkdirSync(CACHE, { recursive: true })
  const port = await freePort()
  const template = ['--jinja', '--chat-template-file', join(import.meta.dirname, 'tools.jinja')]
  const args = ['-m', weightsOf(name), '--port', String(port), '--ctx-size', '8192', '--parallel', '1', ...template]
  const log = openSync(join(CACHE, `llama-server-${port}.log`), 'w')
  const server = spawn(llamaServer(), args, { stdio: ['ignore', log, log] })
  const stop = (): void => void server.kill('SIGKILL')
  process.once('exit', stop)
  await until(async () => {
    if (server.exitCode !== null) throw new Error(`llama-server stopped. Its log is in ${CACHE}.`)
    return (await fetch(`http://127.0.0.1:${port}/health`).catch(() => undefined))?.ok
  })
  return { name, url: `http://127.0.0.1:${port}/v1`, stop }
}
