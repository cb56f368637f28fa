import { existsSync } from 'node:fs'
import { resolve } from 'node:path'

const ROOT = process.env.ROSTRUM_TEST_DATA || resolve(import.meta.dirname, '../../../shared')

interface TestContext {
  skip(reason: string): never
}

/** The path of third-party data that is not part of the repository, or undefined where there is none. */
export function sharedPath(path: string): string | undefined {
  const full = resolve(ROOT, path)
  return existsSync(full) ? full : undefined
}

/** Skips a test that lacks its browser or its Python. CI installs both, so there the test fails. */
export function missing(context: TestContext, reason: string): never {
  if (process.env.ROSTRUM_REQUIRE_TEST_TOOLS) throw new Error(reason)
  return context.skip(reason)
}

/** The path of some third-party data. Without it the test skips, or fails in a CI run that has the data's folder. */
export function needShared(context: TestContext, path: string): string {
  const found = sharedPath(path)
  if (found) return found
  const reason = `needs third-party data: set ROSTRUM_TEST_DATA to a folder with ${path}`
  if (process.env.ROSTRUM_REQUIRE_TEST_DATA) throw new Error(reason)
  return context.skip(reason)
}
