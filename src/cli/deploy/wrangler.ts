import { spawnSync } from 'node:child_process'
import { dirname, join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { CliError } from '../output.ts'
import { resolvePackageFile } from '../package.ts'

export interface Wrangler {
  /** Runs a command and returns its standard output. A failure throws, with wrangler's output. */
  run(args: string[], input?: string): string
  json<Answer>(args: string[]): Answer
  /** Runs a command on the user's terminal. Its output goes to standard error, and its failure is not thrown. */
  interact(args: string[]): void
}

/** Wrangler asks nothing unless both its input and its output, which is our standard error, are a terminal. */
export const hasTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY)

/** Wrangler, run in `folder` with its metrics and its update check off. It lists what it deployed in `outputFile`. */
export function createWrangler(folder: string, outputFile: string): Wrangler {
  const script =
    process.env.ROSTRUM_WRANGLER || join(dirname(resolvePackageFile('wrangler/package.json')), 'bin/wrangler.js')
  const quiet = { WRANGLER_SEND_METRICS: 'false', WRANGLER_SEND_ERROR_REPORTS: 'false', WRANGLER_HIDE_BANNER: 'true' }
  // The cache holds the chosen account. By default it is in the nearest node_modules, which other deployments share.
  const paths = { WRANGLER_OUTPUT_FILE_PATH: outputFile, WRANGLER_CACHE_DIR: join(folder, '.wrangler', 'cache') }
  const env = { ...process.env, ...quiet, ...paths }
  const options = { cwd: folder, env, encoding: 'utf8' } as const

  function run(args: string[], input = ''): string {
    const { status, stdout, stderr } = spawnSync(process.execPath, [script, ...args], { ...options, input })
    if (status === 0) return stdout
    const output = stripVTControlCharacters(stderr || stdout).trim()
    throw new CliError(`\`wrangler ${args.join(' ')}\` failed. Deploying again takes up from here.\n\n${output}`)
  }

  function json<Answer>(args: string[]): Answer {
    const output = run(args)
    try {
      // A notice, such as one about a proxy, may come first.
      return JSON.parse(output.slice(output.search(/^[[{]/m)))
    } catch {
      throw new CliError(`\`wrangler ${args.join(' ')}\` did not answer with JSON:\n\n${output}`)
    }
  }

  return {
    run,
    json,
    interact: (args) => void spawnSync(process.execPath, [script, ...args], { ...options, stdio: ['inherit', 2, 2] }),
  }
}
