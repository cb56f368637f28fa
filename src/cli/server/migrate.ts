import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { CliError } from '../output.ts'
import { PACKAGE_ROOT } from '../package.ts'
import { readConfig } from './config.ts'
import { openDatabase } from './database.ts'

/** The table that wrangler keeps for a deployed database, so that local and deployed ones record migrations alike. */
const CREATE_MIGRATIONS_TABLE = `create table if not exists d1_migrations (
  id integer primary key autoincrement, name text unique, applied_at timestamp default current_timestamp not null)`

/** Applies the migrations that the folder's database lacks, before the Worker can see it. */
export async function migrateFolder(folder: string): Promise<void> {
  const [{ migrations_dir }] = readConfig().d1_databases
  const source = join(PACKAGE_ROOT, migrations_dir)
  const names = readdirSync(source)
    .filter((name) => name.endsWith('.sql'))
    .sort()

  // Opening the database takes a runtime of its own. This list of applied migrations avoids that on most starts.
  const appliedList = join(folder, 'state', 'migrations.txt')
  if (existsSync(appliedList) && readFileSync(appliedList, 'utf8') === names.join('\n')) return

  const db = openDatabase(folder)
  try {
    const [, listed] = await db.batch([{ sql: CREATE_MIGRATIONS_TABLE }, { sql: 'select name from d1_migrations' }])
    const applied = (listed?.results ?? []).map(({ name }) => String(name))
    if (applied.some((name) => !names.includes(name))) {
      throw new CliError(`${folder} was last used by a newer Rostrum. Upgrade, or name another folder with --data.`)
    }
    for (const name of names.filter((pending) => !applied.includes(pending))) {
      const statements = readFileSync(join(source, name), 'utf8').split('--> statement-breakpoint')
      const logged = { sql: 'insert into d1_migrations (name) values (?)', params: [name] }
      await db.batch([...statements.map((sql) => ({ sql })), logged])
    }
    writeFileSync(appliedList, names.join('\n'))
  } finally {
    await db.close()
  }
}
