import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { build } from 'esbuild'
import { startRostrum } from './server.ts'

const ROOT = resolve(import.meta.dirname, '../..')

/** Copies the package to `folder` with its Worker inside guarded-worker.js, and serves that. */
export async function startGuardedRostrum(folder: string): ReturnType<typeof startRostrum> {
  for (const path of ['bin', 'dist', 'migrations', 'package.json']) {
    cpSync(join(ROOT, path), join(folder, path), { recursive: true })
  }
  // The guard tells invocations apart by AsyncLocalStorage.
  const config = readFileSync(join(ROOT, 'wrangler.toml'), 'utf8')
  writeFileSync(join(folder, 'wrangler.toml'), config.replace('flags = [', 'flags = ["nodejs_als", '))
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'))
  await build({
    entryPoints: [join(import.meta.dirname, 'guarded-worker.js')],
    outfile: join(folder, 'dist/worker/index.js'),
    bundle: true,
    format: 'esm',
    external: ['cloudflare:*', 'node:*', '*.wasm'],
    logLevel: 'error',
  })
  // A deployment does not set this, and a local server does unless it is given.
  const env = { ROSTRUM_EPISODES_PER_RUNNER: '' }
  return startRostrum({ bin: join(folder, 'bin/rostrum.js'), env })
}
