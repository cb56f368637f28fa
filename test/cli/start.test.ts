import { cpSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { runCli, tempFolder } from '../support/server.ts'

const ROOT = resolve(import.meta.dirname, '../..')
const LIGHT_PACKAGES = [
  'commander',
  'cli-progress',
  'cli-table3',
  'eventsource-parser',
  'smol-toml',
  'csv-parse',
  'jsonc-parser',
]

/** A copy of the package that lacks every other dependency, so that loading one fails. */
const folder = tempFolder()
const run = (...args: string[]) => runCli(args, { bin: join(folder, 'bin/rostrum.js'), cwd: folder })

beforeAll(() => {
  for (const path of ['bin', 'dist', 'package.json']) cpSync(join(ROOT, path), join(folder, path), { recursive: true })
  mkdirSync(join(folder, 'node_modules'))
  for (const name of LIGHT_PACKAGES) symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name))
})

afterAll(() => rmSync(folder, { recursive: true }))

test('help loads no heavy package', async () => {
  expect(await run('--help')).toMatchObject({ code: 0, stdout: expect.stringContaining('evaluate models on a suite') })
})

test('nor does reading a CSV', async () => {
  writeFileSync(join(folder, 'quiz.csv'), 'question,answer\nWho?,Ada\n')
  const { stdout } = await run('suites', 'import', 'questions', 'quiz.csv', '--dry-run', '--json')
  expect(JSON.parse(stdout).questions).toEqual([{ id: '1', question: 'Who?', answer: 'Ada' }])
})

test('under npm start, a path is read from the folder that the user is in', async () => {
  const inner = join(folder, 'inner')
  mkdirSync(inner)
  writeFileSync(join(inner, 'own.csv'), 'question,answer\nWhere?,Here\n')
  const options = {
    bin: join(folder, 'bin/rostrum.js'),
    cwd: folder,
    env: { npm_lifecycle_event: 'start', INIT_CWD: inner },
  }
  const { stdout } = await runCli(['suites', 'import', 'questions', 'own.csv', '--dry-run', '--json'], options)
  expect(JSON.parse(stdout).questions).toMatchObject([{ answer: 'Here' }])
})
