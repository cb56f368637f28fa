// Lets source import a file as text: `?raw` as it is, `?script` and `?node` bundled first.
import { readFile } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { build } from 'esbuild'

const SUFFIX = /\?(raw|script|node)$/

const BUNDLES = {
  script: { format: 'iife', target: 'es2022', minify: true },
  node: {
    format: 'esm',
    platform: 'node',
    target: 'node18',
    // Bundled CommonJS packages still call require for Node's own modules.
    banner: {
      js: "import { createRequire as $require } from 'node:module'; const require = $require(import.meta.url);",
    },
  },
}

async function textOf(specifier) {
  const [, kind] = specifier.match(SUFFIX)
  const path = specifier.replace(SUFFIX, '')
  if (kind === 'raw') return readFile(path, 'utf8')
  const { outputFiles } = await build({ entryPoints: [path], bundle: true, write: false, ...BUNDLES[kind] })
  return outputFiles[0].text
}

export const esbuildTextImports = {
  name: 'text-imports',
  setup(bundler) {
    bundler.onResolve({ filter: SUFFIX }, ({ path, importer }) => ({
      path: resolve(dirname(importer), path),
      namespace: 'text',
    }))
    bundler.onLoad({ filter: SUFFIX, namespace: 'text' }, async ({ path }) => ({
      contents: await textOf(path),
      loader: 'text',
    }))
  },
}

export const viteTextImports = {
  name: 'text-imports',
  enforce: 'pre',
  async load(id) {
    return SUFFIX.test(id) ? `export default ${JSON.stringify(await textOf(id))}` : null
  },
}
