import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Miniflare } from 'miniflare'
import { CliError } from '../output.ts'
import { PACKAGE_ROOT } from '../package.ts'
import { readConfig, storageOptions } from './config.ts'

/** The table that wrangler keeps for a deployed database, so that local and deployed ones record migrations alike. */
const CREATE_MIGRATIONS_TABLE = `create table if not exists d1_migrations (
  id integer primary key autoincrement, name text unique, applied_at timestamp default current_timestamp not null)`

/** Applies the migrations that the folder's database lacks, before the Worker can see it. */
export async function migrateFolder(folder: string): Promise<void> {
  const [{ binding, migrations_dir }] = readConfig().d1_databases
  const source = join(PACKAGE_ROOT, migrations_dir)
  const names = readdirSync(source)
    .filter((name) => name.endsWith('.sql'))
    .sort()

  // Opening the database takes a runtime of its own. This list of applied migrations avoids that on most starts.
  const appliedList = join(folder, 'state', 'migrations.txt')
  if (existsSync(appliedList) && readFileSync(appliedList, 'utf8') === names.join('\n')) return

  const runtime = new Miniflare({ ...storageOptions(folder), modules: true, script: 'export default {}' })
  try {
    const db = await runtime.getD1Database(binding)
    await db.prepare(CREATE_MIGRATIONS_TABLE).run()
    const applied = (await db.prepare('select name from d1_migrations').raw<[string]>()).flat()
    if (applied.some((name) => !names.includes(name))) {
      throw new CliError(`${folder} was last used by a newer Rostrum. Upgrade, or name another folder with --data.`)
    }
    for (const name of names.filter((pending) => !applied.includes(pending))) {
      const statements = readFileSync(join(source, name), 'utf8').split('--> statement-breakpoint')
      const logged = db.prepare('insert into d1_migrations (name) values (?)').bind(name)
      await db.batch([...statements.map((statement) => db.prepare(statement)), logged])
    }
    writeFileSync(appliedList, names.join('\n'))
  } finally {
    await runtime.dispose()
  }
}
