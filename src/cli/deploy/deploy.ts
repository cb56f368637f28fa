import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { CliError, note } from '../output.ts'
import { PACKAGE_ROOT } from '../package.ts'
import { readConfig } from '../server/config.ts'
import { readOrCreateSecret } from '../server/folder.ts'
import { ACCOUNT, askingIfNeeded, SIGN_IN, SUBDOMAIN } from './questions.ts'
import { createWrangler, type Wrangler } from './wrangler.ts'

/** Each secret, with the file that keeps it and the prefix of a new one. */
const SECRETS = [
  ['ROSTRUM_API_KEY', 'admin-key', 'rk_'],
  ['ROSTRUM_SECRET', 'secret', ''],
] as const

export interface Deployment {
  url: string | null
  /** Holds the configuration, and the secrets that were made here. */
  folder: string
  /** The file with its admin key, unless that was made on another machine. */
  keyFile: string | null
}

/** wrangler.toml for one deployment: its name, its database, and absolute paths. */
function writeConfig(folder: string, name: string, databaseId: string): void {
  const config = readConfig()
  const [database] = config.d1_databases
  const main = join(PACKAGE_ROOT, config.main)
  const migrations_dir = join(PACKAGE_ROOT, database.migrations_dir)
  const d1_databases = [{ ...database, database_name: name, database_id: databaseId, migrations_dir }]
  const own = { name, main, base_dir: dirname(main), d1_databases, keep_vars: true }
  writeFileSync(join(folder, 'wrangler.json'), JSON.stringify({ ...config, ...own }, null, 2))
}

function databaseIdOf(wrangler: Wrangler, name: string): string {
  const find = (): string | undefined =>
    wrangler.json<{ name: string; uuid: string }[]>(['d1', 'list', '--json']).find((database) => database.name === name)
      ?.uuid
  const existing = askingIfNeeded(wrangler, ACCOUNT, find)
  if (existing) return existing
  note(`Creating the database ${name}…`)
  wrangler.run(['d1', 'create', name, '--update-config=false'])
  const created = find()
  if (!created) throw new CliError(`Cloudflare does not list the new database ${name} yet. Deploy again in a moment.`)
  return created
}

/** A secret that the Worker has is never replaced: a new ROSTRUM_SECRET would make every stored key unreadable. */
function setMissingSecrets(wrangler: Wrangler, folder: string): void {
  const present = wrangler.json<{ name: string }[]>(['secret', 'list', '--format', 'json']).map(({ name }) => name)
  const missing = SECRETS.filter(([name]) => !present.includes(name))
  if (missing.length === 0) return
  note('Setting the secrets…')
  const values = missing.map(([name, file, prefix]) => [name, readOrCreateSecret(folder, file, prefix)])
  wrangler.run(['secret', 'bulk'], JSON.stringify(Object.fromEntries(values)))
}

function deployedUrl(outputFile: string): string | null {
  const lines = existsSync(outputFile) ? readFileSync(outputFile, 'utf8').trim().split('\n') : []
  const entries = lines.map((line): { type: string; targets?: string[] } => JSON.parse(line))
  const targets = entries.findLast(({ type }) => type === 'deploy')?.targets
  return targets?.find((target) => target.startsWith('https://')) ?? null
}

/** Creates or upgrades a deployment. Each step is idempotent, so a failed deployment can be run again. */
export function deploy(dataFolder: string, name: string, dryRun: boolean): Deployment {
  const folder = join(dataFolder, dryRun ? 'deploy-dry-run' : 'deploy', name)
  const outputFile = join(folder, 'output.jsonl')
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  rmSync(outputFile, { force: true })
  const wrangler = createWrangler(folder, outputFile)
  // Without a file here, wrangler would look for one in the folders above.
  writeConfig(folder, name, '00000000-0000-0000-0000-000000000000')

  if (dryRun) {
    note(wrangler.run(['deploy', '--dry-run']).trim())
    return { url: null, folder, keyFile: null }
  }
  askingIfNeeded(wrangler, SIGN_IN, () => wrangler.run(['whoami', '--json']))
  writeConfig(folder, name, databaseIdOf(wrangler, name))
  note('Applying migrations…')
  wrangler.run(['d1', 'migrations', 'apply', name, '--remote'])
  note('Deploying the Worker…')
  askingIfNeeded(wrangler, SUBDOMAIN, () => wrangler.run(['deploy']))
  setMissingSecrets(wrangler, folder)
  const keyFile = join(folder, 'admin-key')
  return { url: deployedUrl(outputFile), folder, keyFile: existsSync(keyFile) ? keyFile : null }
}
