// Runs each client against a scripted model of each protocol, and prints a table. `run` starts it.
import { execFile } from 'node:child_process'
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { logPathOf } from '../../src/cli/server/log-file.ts'
import { PROTOCOLS, readRequest, speaking, weatherScript } from '../../test/support/protocols.ts'
import { startRostrum } from '../../test/support/server.ts'
import { startStandIn } from '../../test/support/stand-in.ts'

const TOOLS = resolve(import.meta.dirname, '../../.cache/clients')
const HOME = join(TOOLS, 'home')
const FORECAST = join(HOME, 'forecast.txt')
const ANSWER = 'sunny in Roma and sunny in Forlì'

const { dependencies } = JSON.parse(readFileSync(join(TOOLS, 'package.json'), 'utf8'))
const [, pydanticVersion] = readFileSync(join(TOOLS, 'requirements.txt'), 'utf8').trim().split('==')

interface Client {
  name: string
  command(model: string, protocol: string): string[]
  /** The tool calls that the model makes, one a turn. Default: those of `weatherScript`. */
  calls?: [name: string, input: object][]
  /** It sends OpenAI's reasoning back only for the models that it knows by name. */
  dropsReasoning?: boolean
}

function inBothModes(name: string, command: string[], more: Partial<Client> = {}): Client[] {
  return ['whole', 'stream'].map((mode) => ({
    name: `${name}, ${mode}`,
    command: (model) => [...command, model, mode],
    ...more,
  }))
}

const rostrum = await startRostrum()
const readLog = (): string => readFileSync(logPathOf(rostrum.folder), 'utf8')
const python = [join(TOOLS, 'venv/bin/python'), join(TOOLS, 'pydantic_agent.py')]
const node = (program: string): string[] => [process.execPath, join(TOOLS, program)]

const CLIENTS: Client[] = [
  ...inBothModes(`OpenAI Agents SDK ${dependencies['@openai/agents']}`, node('agents.js')),
  ...inBothModes(`Pydantic AI ${pydanticVersion}, OpenAI`, [...python, 'openai'], { dropsReasoning: true }),
  ...inBothModes(`Pydantic AI ${pydanticVersion}, Anthropic`, [...python, 'anthropic']),
  ...inBothModes(`Vercel AI SDK ${dependencies.ai}, OpenAI`, [...node('vercel.js'), 'openai']),
  ...inBothModes(`Vercel AI SDK ${dependencies.ai}, Anthropic`, [...node('vercel.js'), 'anthropic']),
  ...inBothModes(`Anthropic SDK ${dependencies['@anthropic-ai/sdk']}`, node('anthropic.js')),
  {
    name: `Claude Code ${dependencies['@anthropic-ai/claude-code']}`,
    command: (model) => [
      join(TOOLS, `node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`),
      '-p',
      'How is the weather?',
      '--model',
      model,
    ],
    calls: [
      ['ToolSearch', { query: 'select:NotebookEdit', max_results: 1 }],
      ['Read', { file_path: FORECAST }],
    ],
  },
  {
    name: `Codex ${dependencies['@openai/codex']}`,
    command: (model, protocol) => [
      ...[join(TOOLS, 'node_modules/.bin/codex'), 'exec', '--skip-git-repo-check', '--model', model],
      ...['-c', 'model_provider="rostrum"'],
      ...['-c', `model_providers.rostrum={name="Rostrum",base_url="${rostrum.url}/v1",env_key="OPENAI_API_KEY"}`],
      // Its web search is run by OpenAI, so a model of another protocol refuses it.
      ...(protocol === 'responses' ? [] : ['-c', 'web_search="disabled"']),
      'How is the weather?',
    ],
    calls: [['exec_command', { cmd: `cat ${FORECAST}` }]],
  },
]

let current: Client | undefined
const standIn = await startStandIn(
  speaking((read) => {
    if (!current?.calls) return weatherScript(read)
    const call = current.calls[read.results.length]
    return call ? { reasoning: 'I need a tool.', calls: [call] } : weatherScript(read)
  }),
)
const { key } = await rostrum.call('POST', '/v1/keys', { name: 'clients', scopes: ['chat'] })

/** What went wrong, if anything did. */
async function tryClient(client: Client, protocol: string): Promise<string | undefined> {
  current = client
  const logged = readLog().length
  standIn.exchanges.length = 0
  rmSync(HOME, { recursive: true, force: true })
  mkdirSync(HOME)
  writeFileSync(FORECAST, ANSWER)
  const env = {
    ...{ PATH: process.env.PATH, HOME, OPENAI_API_KEY: key, ANTHROPIC_API_KEY: key },
    OPENAI_BASE_URL: `${rostrum.url}/v1`,
    ANTHROPIC_BASE_URL: rostrum.url,
  }
  const [program = '', ...args] = client.command(`scripted-${protocol}`, protocol)
  const running = promisify(execFile)(program, args, { env, cwd: HOME, timeout: 120_000 })
  running.child.stdin?.end()
  const { stdout, stderr, code } = await running.catch((error) => error)
  if (code !== undefined || !stdout.includes(ANSWER)) return `${stdout}\n${stderr}`.slice(-2000)
  const turns = (client.calls?.length ?? 1) + 1
  if (standIn.exchanges.length !== turns)
    return `The model got ${standIn.exchanges.length} requests in place of ${turns}.`
  // A client that is refused may ask again in another form, which would hide the refusal.
  if (/"route":"\/v1\/(messages|responses)","status":[45]/.test(readLog().slice(logged)))
    return 'A request was refused.'
  if (client.dropsReasoning && protocol === 'responses') return undefined
  return readRequest(standIn.exchanges.at(-1)).states.length === turns - 1 ? undefined : 'Its reasoning state was lost.'
}

try {
  for (const protocol of PROTOCOLS)
    await rostrum.call('POST', '/v1/models', { id: `scripted-${protocol}`, baseUrl: standIn.url, protocol })
  const chosen = process.argv.slice(2)
  const rows: Record<string, Record<string, string>> = {}
  for (const client of CLIENTS.filter(
    ({ name }) => chosen.length === 0 || chosen.some((start) => name.startsWith(start)),
  )) {
    for (const protocol of PROTOCOLS) {
      const problem = await tryClient(client, protocol)
      rows[client.name] = { ...rows[client.name], [`${protocol} model`]: problem ? 'FAILED' : 'passed' }
      if (!problem) continue
      console.error(`${client.name}, with a ${protocol} model: ${problem}\n`)
      process.exitCode = 1
    }
  }
  console.table(rows)
} finally {
  standIn.close()
  await rostrum.stop()
}
