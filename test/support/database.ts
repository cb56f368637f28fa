import { rmSync } from 'node:fs'
import { afterAll, beforeAll } from 'vitest'
import { openDatabase } from '../../src/cli/server/database.ts'
import { migrateFolder } from '../../src/cli/server/migrate.ts'
import { openStore } from '../../src/store/store.ts'
import { tempFolder } from './server.ts'

/** The methods of a D1 binding that the store uses. */
function bindingOf({ batch }) {
  function prepare(sql, params = []) {
    const all = async () => (await batch([{ sql, params }]))[0]
    const raw = async () => (await all()).results.map(Object.values)
    return { sql, params, bind: (...values) => prepare(sql, values), all, run: all, raw }
  }
  return { prepare, batch, exec: (sql) => prepare(sql).run() }
}

/** A migrated D1 on workerd, with none of Rostrum's Worker before it. `store` is there once the file's tests begin. */
export function useDatabase() {
  const folder = tempFolder()
  const database = { store: undefined }
  let opened: ReturnType<typeof openDatabase>
  beforeAll(async () => {
    await migrateFolder(folder)
    opened = openDatabase(folder)
    database.store = openStore(bindingOf(opened), undefined)
  })
  afterAll(async () => {
    await opened.close()
    rmSync(folder, { recursive: true })
  })
  return database
}
