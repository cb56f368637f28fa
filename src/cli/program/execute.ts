// Runs the user's command once, for one episode.

import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { constants } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { stripVTControlCharacters } from 'node:util'
import { type Handout, OUTPUT_LENGTH, type ProgramOutcome, STDOUT_LENGTH } from '../../evaluations/program/exchange.ts'
import { startWatchdog, type Watchdog } from '../watchdog.ts'

/** How long a program has to clean up after SIGTERM. */
const GRACE_MS = 2000

/** Rostrum's own secrets, and a token that Anthropic's clients would send in place of ours. */
const WITHHELD = /^(ROSTRUM_(API_KEY|SECRET|UPSTREAM_KEY|URL|DATA)|ANTHROPIC_AUTH_TOKEN)$/

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL/i
const MIN_SECRET_LENGTH = 8
const URL_PASSWORD = /(?<=:\/\/[^\s:/@]{0,200}:)[^\s/@]+(?=@)/g

const running = new Set<ChildProcess>()

/** Each program leads a process group of its own, so that its children end with it. */
function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal)
  } catch {
    // The group has ended already.
  }
}

let watchdog: Watchdog | undefined

function guardRunning(): void {
  watchdog ??= startWatchdog()
  watchdog.guard([...running].flatMap(({ pid }) => (pid ? -pid : [])))
}

export interface Server {
  url: string
  key: string
}

/** A program's environment, and Rostrum's key, which must stay out of it and of its output. */
export interface Surroundings {
  env: NodeJS.ProcessEnv
  key: string
}

/** `scratch` is an empty folder for this run alone. */
export function environmentOf(
  { token, task, attempt }: Handout,
  { url, key }: Server,
  scratch: string,
): NodeJS.ProcessEnv {
  // The user may have put Rostrum's key in another variable too, to use the proxy.
  const holdsKey = (value = ''): boolean => (key.length < MIN_SECRET_LENGTH ? value === key : value.includes(key))
  const inherited = Object.entries(process.env).filter(([name, value]) => !WITHHELD.test(name) && !holdsKey(value))
  return {
    ...Object.fromEntries(inherited),
    OPENAI_BASE_URL: `${url}/v1`,
    // The older name, which LangChain and LiteLLM read.
    OPENAI_API_BASE: `${url}/v1`,
    ANTHROPIC_BASE_URL: url,
    OPENAI_API_KEY: token,
    ANTHROPIC_API_KEY: token,
    ROSTRUM_TASK: task.id,
    ROSTRUM_ATTEMPT: String(attempt),
    ROSTRUM_SCRATCH: scratch,
  }
}

/** A traceback may print the environment, or a file with a key that was withheld from it, and the output goes into a report. */
function withoutSecrets(text: string, { env, key }: Surroundings): string {
  const named = [...Object.entries(process.env), ...Object.entries(env)].flatMap(([name, value = '']) =>
    SECRET_NAME.test(name) ? value : [],
  )
  const secrets = [key, ...named].filter((secret) => secret.length >= MIN_SECRET_LENGTH)
  const plain = stripVTControlCharacters(text).replace(URL_PASSWORD, '[secret]')
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), plain)
}

/** Undefined if `signal` ended it. The task reaches it through its environment and its standard input, never its command line. */
export async function execute(
  command: string,
  handout: Handout,
  surroundings: Surroundings,
  signal: AbortSignal,
): Promise<ProgramOutcome | undefined> {
  if (signal.aborted) return undefined
  const child = spawn(command, { shell: true, detached: true, env: surroundings.env })
  const exited = once(child, 'exit') as Promise<[number | null, NodeJS.Signals | null]>
  const closed = once(child, 'close').catch(() => undefined)
  const printed = { stdout: '', output: '' }
  let timedOut = false
  let killTimer: NodeJS.Timeout | undefined

  function terminate(): void {
    signalGroup(child, 'SIGTERM')
    killTimer ??= setTimeout(signalGroup, GRACE_MS, child, 'SIGKILL')
  }
  // Twice the length that is kept, so that a secret which straddles the cut is still found whole.
  function keep(part: keyof typeof printed, text: string): void {
    printed[part] = (printed[part] + text).slice(-2 * STDOUT_LENGTH)
  }

  running.add(child)
  guardRunning()
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    keep('stdout', text)
    keep('output', text)
  })
  child.stderr.setEncoding('utf8').on('data', (text: string) => keep('output', text))
  // Most programs never read their input.
  child.stdin.on('error', () => undefined).end(`${JSON.stringify(handout.task)}\n`)
  const timeout = setTimeout(() => {
    timedOut = true
    terminate()
  }, handout.timeoutSeconds * 1000)
  signal.addEventListener('abort', terminate)

  try {
    const [code, killedBy] = await exited
    // The shell may end before the program that it started has cleaned up.
    if (killTimer) await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })])
    signalGroup(child, 'SIGKILL')
    // A child that left the group may hold the pipes open for ever.
    await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })])
    if (signal.aborted) return undefined
    const stdout = withoutSecrets(printed.stdout, surroundings).slice(-STDOUT_LENGTH)
    const ended = {
      token: handout.token,
      stdout,
      output: withoutSecrets(printed.output, surroundings).slice(-OUTPUT_LENGTH),
    }
    if (timedOut) return { ...ended, timedOut }
    return { ...ended, exitCode: code ?? 128 + (killedBy ? constants.signals[killedBy] : 0) }
  } finally {
    clearTimeout(timeout)
    clearTimeout(killTimer)
    signal.removeEventListener('abort', terminate)
    running.delete(child)
    guardRunning()
    child.stdout.destroy()
    child.stderr.destroy()
  }
}
