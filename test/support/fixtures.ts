import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { tempFolder } from './server.ts'

/** The data folders of one kind under test/fixtures/, and a way to get a copy of one with its facts. */
export function fixtures(kind) {
  const home = join(import.meta.dirname, '../fixtures', kind)
  return {
    archives: readdirSync(home),
    unpack(archive) {
      const folder = tempFolder()
      execFileSync('tar', ['-xzf', join(home, archive), '-C', folder])
      return { folder, ...JSON.parse(readFileSync(join(folder, 'facts.json'), 'utf8')) }
    },
  }
}
