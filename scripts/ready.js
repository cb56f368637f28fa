// Runs before `npm start` and `npm test`: installs and builds whatever is missing or stale. It needs only Node.
import { spawnSync } from 'node:child_process'
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

function newestIn(folder) {
  const files = readdirSync(folder, { recursive: true })
  return Math.max(modified(folder), ...files.map((file) => modified(join(folder, file))))
}

function run(notice, command, args) {
  console.error(notice)
  // Standard output stays clean for `--json`.
  const { status } = spawnSync(command, args, { stdio: ['ignore', 2, 2] })
  if (status !== 0) process.exit(status ?? 1)
}

const installed = modified('node_modules/.package-lock.json')
if (installed < modified('package-lock.json')) {
  const install = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']
  run('Installing dependencies…', process.execPath, [process.env.npm_execpath, ...install])
}

const sources = [modified('package-lock.json'), ...['src', 'reports', 'scripts'].map(newestIn)]
if (modified('dist/cli.js') < Math.max(...sources)) run('Building…', process.execPath, ['scripts/build.js'])
