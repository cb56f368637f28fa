// Runs once, before all tests.
import { rmSync } from 'node:fs'
import { migrateFolder } from '../../src/cli/server/migrate.ts'
import { tempFolder } from './server.ts'

export default async function setUp() {
  const folder = tempFolder()
  await migrateFolder(folder)
  process.env.MIGRATED_TEST_FOLDER = folder
  return () => rmSync(folder, { recursive: true })
}
