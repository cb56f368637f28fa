import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { logPathOf, openLog } from '../../src/cli/server/log-file.ts'
import { tempFolder } from '../support/server.ts'

function scratch() {
  const folder = tempFolder()
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return folder
}

test('a full log replaces the one before it, and only its owner may read either', async () => {
  const folder = scratch()
  const log = openLog(folder)
  for (const letter of 'ab') log.write(Buffer.alloc(20 * 1024 * 1024, letter))
  log.write(Buffer.from('last line'))
  await log.close()
  expect(readdirSync(folder)).toEqual(['server.log', 'server.log.1'])
  expect(readFileSync(join(folder, 'server.log.1'), 'utf8').slice(0, 3)).toBe('bbb')
  expect(readFileSync(logPathOf(folder), 'utf8')).toBe('last line')
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o077)).toEqual([0, 0])
})

test('a log that could not be written is written again once it can be', async () => {
  const folder = scratch()
  mkdirSync(logPathOf(folder))
  const log = openLog(folder)
  log.write(Buffer.from('lost'))
  await log.close()
  rmSync(logPathOf(folder), { recursive: true })
  log.write(Buffer.from('kept'))
  await log.close()
  expect(readFileSync(logPathOf(folder), 'utf8')).toBe('kept')
})
