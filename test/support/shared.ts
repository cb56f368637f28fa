import { existsSync } from 'node:fs'
import { resolve } from 'node:path'

const ROOT = process.env.ROSTRUM_TEST_DATA ?? resolve(import.meta.dirname, '../../../shared')

/** The path of third-party data that is not part of the repository, or undefined where there is none. */
export function sharedPath(path: string): string | undefined {
  const full = resolve(ROOT, path)
  return existsSync(full) ? full : undefined
}

interface TestContext {
  skip(reason: string): never
}

/** Skips a test that lacks something from outside the repository. CI provides all of it, so there the test fails. */
export function missing(context: TestContext, reason: string): never {
  if (process.env.ROSTRUM_REQUIRE_TEST_DATA) throw new Error(reason)
  return context.skip(reason)
}

/** For a test's first line: the path of some third-party data, or else a skip with its reason. */
export function needShared(context: TestContext, path: string): string {
  return sharedPath(path) ?? missing(context, `needs third-party data: set ROSTRUM_TEST_DATA to a folder with ${path}`)
}
