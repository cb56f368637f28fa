// Builds dist/: the Worker, the command line, and what suites need.
import { readFile, rm } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { buildSuiteSupport } from './build-suite-support.js'
import { esbuildTextImports } from './text-imports.js'

process.chdir(fileURLToPath(new URL('..', import.meta.url)))

const shared = { bundle: true, format: 'esm', plugins: [esbuildTextImports], logLevel: 'warning' }

await rm('dist', { recursive: true, force: true })
await buildSuiteSupport()
await build({
  ...shared,
  entryPoints: ['src/index.ts'],
  outfile: 'dist/worker/index.js',
  target: 'es2024',
  conditions: ['workerd', 'worker', 'browser'],
  external: ['cloudflare:*', '*.wasm'],
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
})
// Last, because scripts/ready.js takes this file's age for the age of the whole build.
await build({
  ...shared,
  entryPoints: { cli: 'src/cli/main.ts' },
  outdir: 'dist',
  // In a single file every package is imported at the top, even one that only an `import()` leads to.
  splitting: true,
  chunkNames: 'cli/[name]-[hash]',
  platform: 'node',
  target: 'node20',
  // Any other package is not installed beside it, so it goes into the bundle.
  external: Object.keys(JSON.parse(await readFile('package.json', 'utf8')).dependencies),
})
