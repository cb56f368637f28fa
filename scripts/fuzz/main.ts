// Started by scripts/fuzz/run, inside a network namespace.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { networkInterfaces } from 'node:os'
import { join, resolve } from 'node:path'
import { PROVIDER_NAMES } from '../../src/models/providers.ts'
import { cleanEnv, startRostrum } from '../../test/support/server.ts'
import { say, startStandIn } from '../../test/support/stand-in.ts'
import { seed } from './seed.ts'

const TOOLS = resolve(import.meta.dirname, '../../.cache/schemathesis/bin')

const CHECKS = ['no_internal_error', 'content_type_conformance', 'response_schema_conformance']

const DEFAULTS = [
  ...['--seed', '1', '--max-examples', '30', '--phases', 'coverage,fuzzing', '--checks', CHECKS.join()],
  ...['--generation-database', 'none', '--suppress-health-check', 'all', '--warnings', 'off'],
  ...['--max-redirects', '0', '--request-timeout', '60'],
]

/** From /proc too, since Node leaves out an interface that has no address yet. */
function hasOnlyLoopback(): boolean {
  const routes = readFileSync('/proc/net/route', 'utf8').trim().split('\n').slice(1)
  return routes.length === 0 && Object.keys(networkInterfaces()).join() === 'lo'
}

if (!hasOnlyLoopback()) {
  console.error('This runs only where there is no network but loopback. Start it with scripts/fuzz/run.')
  process.exit(2)
}

const standIn = await startStandIn(() => say('Answer: 1'), { record: false })
const rostrum = await startRostrum()

async function passes(tool: string, args: string[], env = {}): Promise<boolean> {
  const child = spawn(join(TOOLS, tool), args, { stdio: 'inherit', cwd: rostrum.folder, env: cleanEnv(env) })
  const [code] = await once(child, 'close')
  return code === 0
}

/** Work that goes on after its request has been answered can fail too, and only the log tells of that. */
function logIsClean(): boolean {
  const lines = readFileSync(join(rostrum.folder, 'server.log'), 'utf8').split('\n')
  const errors = lines.filter((line) => line.includes('"level":"error"'))
  for (const line of errors.slice(0, 20)) console.error(line.slice(0, 1000))
  console.log(`${errors.length} errors in the server's log.`)
  return errors.length === 0
}

try {
  const document = join(rostrum.folder, 'openapi.json')
  writeFileSync(document, JSON.stringify(await rostrum.call('GET', '/openapi.json')))
  const [kept, spare] = [await seed(rostrum, standIn.url, 'kept'), await seed(rostrum, standIn.url, 'spare')]
  const world = { url: rostrum.url, key: rostrum.key, standIn: standIn.url, providers: PROVIDER_NAMES, kept, spare }
  const target = [document, '--url', rostrum.url, '--header', `Authorization: Bearer ${rostrum.key}`]
  const results = [
    await passes('openapi-spec-validator', ['--schema', '3.1', document]),
    await passes('schemathesis', ['run', ...target, ...DEFAULTS, ...process.argv.slice(2)], {
      SCHEMATHESIS_HOOKS: join(import.meta.dirname, 'hooks.py'),
      PYTHONDONTWRITEBYTECODE: '1',
      FUZZ_WORLD: JSON.stringify(world),
    }),
    logIsClean(),
  ]
  process.exitCode = results.every(Boolean) ? 0 : 1
} finally {
  await rostrum.stop()
  standIn.close()
}
