import { ApiError } from '../core/errors.ts'
import { putBlob } from '../store/blobs.ts'
import { seal } from '../store/secrets.ts'
import type { Store } from '../store/store.ts'
import { type CheckReport, checkSuite, DEFAULT_VARIANTS, mostDraws } from './check/check.ts'
import type { HostedServer } from './hosted/client.ts'
import { describeHosted, hostedSuite } from './hosted/hosted-suite.ts'
import type { HostedSettings } from './loaders.ts'
import { readSource } from './sandbox/places.ts'
import { sandboxedSuite } from './sandbox/sandboxed-suite.ts'
import { refuseBuiltIn, storeSuite, suiteBlob, versionOf } from './stored.ts'
import type { Suite } from './suite.ts'

export interface Added {
  suite: Suite
  /** Null if the check was skipped. */
  check: CheckReport | null
}

interface Options {
  /** Default: true. */
  check?: boolean
}

const ERRORS_SHOWN = 10

/** Checks as much of a suite as fits one request, and refuses it if there is an error. */
async function admit(suite: Suite): Promise<CheckReport> {
  const room = mostDraws(suite)
  const tasks = suite.tasks.slice(0, room).map(({ id }) => id)
  const variants = Math.min(DEFAULT_VARIANTS, Math.floor(room / tasks.length) - 1)
  const report = await checkSuite(suite, { tasks, variants, stopEarly: true })
  if (report.passed) return report
  const lines = report.errors.slice(0, ERRORS_SHOWN).map(({ message }) => message)
  if (report.errors.length > lines.length) lines.push(`… and ${report.errors.length - lines.length} more.`)
  throw new ApiError(422, 'check_failed', ['The suite fails its check, so it was not added.', ...lines].join('\n'))
}

/** Loads a module, checks it, and stores it as the current version of `id`. */
export async function addModuleSuite(store: Store, id: string, source: string, options: Options = {}): Promise<Added> {
  refuseBuiltIn(id)
  const suite = await sandboxedSuite({ id, version: await versionOf(readSource(source).code), source })
  const check = options.check === false ? null : await admit(suite)
  await putBlob(store, suiteBlob(suite, 'content'), source)
  await storeSuite(store, suite)
  return { suite, check }
}

export async function addHostedSuite(
  store: Store,
  id: string,
  server: HostedServer,
  options: Options = {},
): Promise<Added> {
  refuseBuiltIn(id)
  const { url, apiKey } = server
  const sealedKey = apiKey ? await seal(store, apiKey) : null
  const description = await describeHosted(server)
  const content = JSON.stringify(description)
  const suite = hostedSuite({ id, version: await versionOf(`${url} ${content}`) }, server, description)
  const check = options.check === false ? null : await admit(suite)
  await putBlob(store, suiteBlob(suite, 'content'), content)
  await storeSuite(store, suite, { settings: { url } satisfies HostedSettings, sealedKey })
  return { suite, check }
}
