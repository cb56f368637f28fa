import { z } from 'zod'
import { ApiError, messageOf } from '../core/errors.ts'
import { log } from '../core/log.ts'
import type { Env } from '../durable/env.ts'
import { servicesOf } from '../durable/services.ts'
import { isShuttingDown, ShuttingDownError } from '../ledger/permit.ts'
import { probeWrite } from '../store/blobs.ts'
import { route } from './http/route.ts'

/** The route takes no key, so however often it is asked, an isolate writes once in this time. */
const PROBE_EVERY_MS = 2000
const PROBE_TIMEOUT_MS = 10_000

let lastProbe: { at: number; fault: Promise<string | undefined> } | undefined

/** Why the server cannot write, if it cannot. */
async function probe(env: Env): Promise<string | undefined> {
  try {
    // On a full disk SQLite can go on for a while in the space that its log already has, while new objects fail.
    const disk = await env.DISK_PROBE?.fetch('http://disk/')
    if (disk && !disk.ok) return await disk.text()
    await probeWrite(servicesOf(env).store)
    return undefined
  } catch (error) {
    log('error', 'storage_unwritable', { error: messageOf(error) })
    return messageOf(error)
  }
}

async function storageFault(env: Env): Promise<string | undefined> {
  if (!lastProbe || Date.now() - lastProbe.at >= PROBE_EVERY_MS) lastProbe = { at: Date.now(), fault: probe(env) }
  const timeout = Promise.withResolvers<string>()
  // The pending timer also keeps workerd from cancelling this request as hung while it waits on another's probe.
  const timer = setTimeout(timeout.resolve, PROBE_TIMEOUT_MS, `a write took over ${PROBE_TIMEOUT_MS / 1000} s`)
  return Promise.race([lastProbe.fault, timeout.promise]).finally(() => clearTimeout(timer))
}

export const health = route({
  method: 'get',
  path: '/health',
  summary: 'Whether the server is ready, and can write',
  description: 'A 503 gives the cause: `storage_unwritable` or `shutting_down`.',
  scopes: 'public',
  response: z.object({ status: z.literal('ok') }),
  async handle({ env }) {
    if (isShuttingDown()) throw new ShuttingDownError()
    const fault = await storageFault(env)
    if (fault === undefined) return { status: 'ok' as const }
    const message = `The server cannot write its data (${fault}). Check that its disk or database has room and is writable.`
    throw new ApiError(503, 'storage_unwritable', message)
  },
})
