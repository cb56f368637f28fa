import { stat } from 'node:fs/promises'
import { dirname, relative, resolve, sep } from 'node:path'
import type { BuildFailure, Message, OnLoadArgs, OnLoadResult, Plugin } from 'esbuild'
import { messageOf } from '../../core/errors.ts'
import { tryParseJson } from '../../core/json.ts'
import { readText } from '../files/text.ts'
import { CliError } from '../output.ts'

export const MODULE_FILE = /\.[cm]?[jt]s$/

const TEXT_FILE = /\.([cm]?[jt]s|json|md|txt)$/
const LARGE_JSON_LENGTH = 50_000

/** The sandbox parses JSON in a fraction of the memory that the same data takes to compile as code. */
function largeJsonAsModule(text: string): string | undefined {
  // esbuild's own loader gets JSON that is not valid, and names the line.
  const value = text.length < LARGE_JSON_LENGTH ? undefined : tryParseJson(text)
  return value === undefined ? undefined : `module.exports = JSON.parse(${JSON.stringify(JSON.stringify(value))})`
}

/** esbuild would read every file as UTF-8, and silently replace the bytes that are not. */
function textLoader(encoding: string | undefined): Plugin {
  function load({ path }: OnLoadArgs): OnLoadResult {
    try {
      const text = readText(path, path.includes(`${sep}node_modules${sep}`) ? undefined : encoding)
      const module = path.endsWith('.json') ? largeJsonAsModule(text) : undefined
      return module ? { contents: module, loader: 'js' } : { contents: text, loader: 'default' }
    } catch (error) {
      return { errors: [{ text: messageOf(error) }] }
    }
  }
  return { name: 'text-loader', setup: (bundler) => bundler.onLoad({ filter: TEXT_FILE }, load) }
}

function explain({ text, location }: Message, shown: (path: string) => string): string {
  const place = location ? `${shown(location.file)}:${location.line}: ` : ''
  const missing = text.match(/^Could not resolve "([^./].*)"/)
  const remedy = ". A suite may import installed packages of plain JavaScript, but none of Node's own modules."
  return place + text + (missing ? remedy : '')
}

/** A module with all that it imports, as one source with a map back to the user's files. */
export async function bundleSuite(file: string, encoding?: string): Promise<string> {
  if (!(await stat(file).catch(() => undefined))?.isFile()) throw new CliError(`There is no file ${file}.`)
  if (!MODULE_FILE.test(file)) {
    const remedy = 'A file of questions is added with `suites import questions`.'
    throw new CliError(`${file} is not a .js or .ts module. ${remedy}`)
  }
  // Bundled from its own folder, so that its version does not depend on where the command is run.
  const folder = dirname(resolve(file))
  const shown = (path: string): string => relative('.', resolve(folder, path))

  const { build } = await import('esbuild')
  const { outputFiles } = await build({
    entryPoints: [resolve(file)],
    absWorkingDir: folder,
    outfile: 'bundle.js',
    write: false,
    bundle: true,
    format: 'esm',
    platform: 'neutral',
    mainFields: ['module', 'main'],
    target: 'es2022',
    charset: 'utf8',
    loader: { '.md': 'text', '.txt': 'text' },
    sourcemap: 'external',
    sourcesContent: false,
    plugins: [textLoader(encoding)],
    logLevel: 'silent',
  }).catch((failure: BuildFailure) => {
    throw new CliError(failure.errors?.map((error) => explain(error, shown)).join('\n') ?? failure.message)
  })

  const textOf = (ending: string): string => outputFiles.find(({ path }) => path.endsWith(ending))?.text ?? ''
  const map = JSON.parse(textOf('.map'))
  const sources = map.sources.map((source: string) => shown(decodeURIComponent(source)))
  const encoded = Buffer.from(JSON.stringify({ ...map, sources })).toString('base64')
  return `${textOf('.js')}\n//# sourceMappingURL=data:application/json;base64,${encoded}`
}
