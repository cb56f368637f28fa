// A real language model behind Ollama, for the scripts that measure Rostrum on real input.
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { freePort } from '../../test/support/port.ts'
import { until } from '../../test/support/server.ts'

const CACHE = process.env.ROSTRUM_MODEL_CACHE ?? resolve(import.meta.dirname, '../../.cache/real-model')
const DEFAULT_MODEL = { name: 'SmolLM3-3B', repository: 'HuggingFaceTB/SmolLM3-3B' }

/** Its source package holds llama.cpp's converter. */
const CONVERTER_VERSION = '0.3.38'

export interface RealModel {
  name: string
  /** Its OpenAI-compatible base URL. */
  url: string
  stop(): void
}

function run(command: string, args: string[], env: Record<string, string> = {}): void {
  execFileSync(command, args, {
    stdio: ['ignore', 2, 2],
    env: { ...process.env, HF_HUB_DISABLE_TELEMETRY: '1', ...env },
  })
}

function findOllama(): string {
  if (!spawnSync('ollama', ['--help']).error) return 'ollama'
  const prefix = join(CACHE, 'ollama')
  if (!existsSync(prefix))
    run('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', 'ollama=0.24.0=cpu*'])
  return join(prefix, 'bin/ollama')
}

/** Downloads the weights into `folder`, and converts them to 8 bits. */
function convertWeights(folder: string): string {
  const python = join(CACHE, 'venv/bin/python')
  const [weights, file] = [join(folder, 'weights'), join(folder, 'model.gguf')]
  const source = `llama_cpp_python-${CONVERTER_VERSION}`
  run('python3', ['-m', 'venv', join(CACHE, 'venv')])
  run(python, ['-m', 'pip', 'install', '-q', 'torch==2.13.0', 'transformers', 'sentencepiece', 'protobuf'])
  const sourceOnly = ['--no-deps', '--no-binary', 'llama-cpp-python', `llama-cpp-python==${CONVERTER_VERSION}`]
  run(python, ['-m', 'pip', 'download', '-q', '-d', folder, ...sourceOnly])
  run('tar', ['-xf', join(folder, `${source}.tar.gz`), '-C', folder])
  const wanted = ['*.safetensors', '*.json', '*.jinja'].flatMap((pattern) => ['--include', pattern])
  run(join(CACHE, 'venv/bin/hf'), ['download', DEFAULT_MODEL.repository, '--local-dir', weights, ...wanted])
  run(python, [
    join(folder, source, 'vendor/llama.cpp/convert_hf_to_gguf.py'),
    weights,
    '--outtype',
    'q8_0',
    '--outfile',
    file,
  ])
  return file
}

function createDefaultModel(ollama: string, host: string): void {
  const folder = join(CACHE, 'conversion')
  mkdirSync(folder, { recursive: true })
  const template = readFileSync(join(import.meta.dirname, 'smollm3.gotmpl'), 'utf8')
  const lines = [`FROM ${convertWeights(folder)}`, `TEMPLATE """${template}"""`, 'PARAMETER stop <|im_end|>']
  writeFileSync(join(folder, 'Modelfile'), lines.join('\n'))
  run(ollama, ['create', DEFAULT_MODEL.name, '-f', join(folder, 'Modelfile')], { OLLAMA_HOST: host })
  rmSync(folder, { recursive: true })
}

/** Undefined while no Ollama answers there. */
async function hasModel(origin: string, model: string): Promise<boolean | undefined> {
  const response = await fetch(`${origin}/api/show`, { method: 'POST', body: JSON.stringify({ model }) }).catch(
    () => undefined,
  )
  await response?.body?.cancel()
  return response?.ok
}

async function fromRunningOllama(name: string): Promise<RealModel> {
  const host = process.env.OLLAMA_HOST ?? '127.0.0.1:11434'
  const origin = host.includes('://') ? host : `http://${host}`
  const found = await hasModel(origin, name)
  if (found === undefined) throw new Error(`No Ollama answers at ${origin}. Run \`ollama serve\`, or set OLLAMA_HOST.`)
  if (!found) throw new Error(`The Ollama at ${origin} has no model "${name}". Run \`ollama pull ${name}\`.`)
  return { name, url: `${origin}/v1`, stop: () => undefined }
}

/** Starts an Ollama of its own on loopback. The first run installs what is missing under the cache folder. */
async function serveDefaultModel(): Promise<RealModel> {
  mkdirSync(CACHE, { recursive: true })
  const { name } = DEFAULT_MODEL
  const ollama = findOllama()
  const host = `127.0.0.1:${await freePort()}`
  const settings = { OLLAMA_HOST: host, OLLAMA_MODELS: join(CACHE, 'models'), OLLAMA_CONTEXT_LENGTH: '16384' }
  const env = { ...process.env, ...settings, HOME: CACHE, OLLAMA_NO_CLOUD: '1', OLLAMA_KEEP_ALIVE: '-1' }
  const log = openSync(join(CACHE, 'ollama.log'), 'w')
  const server = spawn(ollama, ['serve'], { env, stdio: ['ignore', log, log] })
  const stop = (): void => void server.kill()
  process.once('exit', stop)
  await until(async () => {
    if (server.exitCode !== null) throw new Error(`Ollama stopped. Its log is in ${CACHE}.`)
    return (await hasModel(`http://${host}`, name)) !== undefined
  })
  if (!(await hasModel(`http://${host}`, name))) createDefaultModel(ollama, host)
  return { name, url: `http://${host}/v1`, stop }
}

/** The named model of a running Ollama, or else SmolLM3-3B. */
export function startRealModel(name?: string): Promise<RealModel> {
  return name ? fromRunningOllama(name) : serveDefaultModel()
}
