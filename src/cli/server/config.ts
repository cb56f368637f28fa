import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { SharedOptions, WorkerOptions } from 'miniflare'
import { parse } from 'smol-toml'
import { PACKAGE_ROOT } from '../package.ts'

export interface WranglerConfig {
  name: string
  main: string
  compatibility_date: string
  compatibility_flags: string[]
  d1_databases: [{ binding: string; database_name: string; migrations_dir: string }]
  durable_objects: { bindings: { name: string; class_name: string }[] }
}

export function readConfig(): WranglerConfig {
  return parse(readFileSync(join(PACKAGE_ROOT, 'wrangler.toml'), 'utf8')) as unknown as WranglerConfig
}

/** Where the data lives. `cf: false` keeps miniflare from fetching anything. */
export function storageOptions(folder: string): SharedOptions & Pick<WorkerOptions, 'd1Databases'> {
  const [{ binding, database_name }] = readConfig().d1_databases
  return { cf: false, defaultPersistRoot: join(folder, 'state'), d1Databases: { [binding]: database_name } }
}

/** The built Worker with the bindings of wrangler.toml, as miniflare takes them. */
export function workerOptions(): WorkerOptions {
  const config = readConfig()
  const main = join(PACKAGE_ROOT, config.main)
  const modulesRoot = dirname(main)
  const wasm = readdirSync(modulesRoot).filter((file) => file.endsWith('.wasm'))
  const objects = config.durable_objects.bindings.map(({ name, class_name }) => [
    name,
    { className: class_name, useSQLite: true },
  ])
  return {
    name: config.name,
    compatibilityDate: config.compatibility_date,
    compatibilityFlags: config.compatibility_flags,
    modulesRoot,
    modules: [
      { type: 'ESModule', path: main },
      ...wasm.map((file) => ({ type: 'CompiledWasm' as const, path: join(modulesRoot, file) })),
    ],
    durableObjects: Object.fromEntries(objects),
    // Rostrum never sends that header. To strip it, miniflare would pass each model call through a second Worker,
    // which costs time, and memory that workerd is slow to collect.
    stripCfConnectingIp: false,
  }
}
