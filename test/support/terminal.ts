// The command line on a real pseudo-terminal, from util-linux's `script`, with a user who answers its questions.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { BIN, cleanEnv, tempFolder } from './server.ts'

export const noTerminal = process.platform !== 'linux'

export type Answer = [question: string, keys: string]

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`

/** Types each answer, in order, once its question is on the screen. Standard output is redirected, as in `> file`. */
export async function runInTerminal(
  args: string[],
  env: Record<string, string>,
  answers: Answer[] = [],
): Promise<{ code: number; stdout: string; screen: string; unasked: Answer[] }> {
  const folder = tempFolder()
  const file = join(folder, 'stdout')
  const command = `stty cols 200 rows 50; ${[process.execPath, BIN, ...args].map(quoted).join(' ')} > ${quoted(file)}`
  // Wrangler asks nothing where it detects CI.
  const child = spawn('script', ['-qec', command, '/dev/null'], {
    env: cleanEnv({ ...env, CI: 'false', SHELL: '/bin/sh' }),
  })
  const unasked = [...answers]
  let written = ''
  let answeredUpTo = 0
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    written += text
    const [next] = unasked
    if (!next || !written.includes(next[0], answeredUpTo)) return
    answeredUpTo = written.length
    unasked.shift()
    child.stdin.write(next[1])
  })
  const [code] = await once(child, 'close')
  const stdout = readFileSync(file, 'utf8')
  rmSync(folder, { recursive: true })
  return { code, stdout, screen: stripVTControlCharacters(written), unasked }
}
