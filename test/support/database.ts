import { rmSync } from 'node:fs'
import { Miniflare } from 'miniflare'
import { afterAll, beforeAll } from 'vitest'
import { storageOptions } from '../../src/cli/server/config.ts'
import { migrateFolder } from '../../src/cli/server/migrate.ts'
import { openStore } from '../../src/store/store.ts'
import { tempFolder } from './server.ts'

/** A migrated D1 on workerd, with no Worker before it. `store` is there once the file's tests begin. */
export function useDatabase() {
  const folder = tempFolder()
  const database = { store: undefined }
  let runtime: Miniflare
  beforeAll(async () => {
    await migrateFolder(folder)
    runtime = new Miniflare({ ...storageOptions(folder), modules: true, script: 'export default {}' })
    database.store = openStore(await runtime.getD1Database('DB'), undefined)
  })
  afterAll(async () => {
    await runtime.dispose()
    rmSync(folder, { recursive: true })
  })
  return database
}
