// The channel between a local server's process and its Worker. It is no part of the API, and a deployment lacks it.

import { Hono } from 'hono'
import { messageOf } from '../core/errors.ts'
import { sha256 } from '../core/ids.ts'
import { log } from '../core/log.ts'
import type { Env } from '../durable/env.ts'
import { servicesOf } from '../durable/services.ts'
import { allows, counting, currentActivity, type Permit, setPermit } from '../ledger/permit.ts'
import { listUnfinished, type UnfinishedRow } from '../store/jobs.ts'
import { type AppEnv, keyOf } from './http/route.ts'

const POLL_MS = 50

async function holdsToken({ ROSTRUM_CONTROL_TOKEN: token }: Env, request: Request): Promise<boolean> {
  // Hashes are compared, so that the time taken tells nothing of the token.
  return token !== undefined && (await sha256(keyOf(request) ?? '')) === (await sha256(token))
}

/** A pause returns once the calls in flight have ended. */
async function pauseOrResume(env: Env, { id, kind }: UnfinishedRow, resume: boolean): Promise<void> {
  try {
    if (kind === 'evaluation') {
      const evaluation = servicesOf(env).coordinator(id)
      await (resume ? evaluation.start(id) : evaluation.pause(id))
    } else {
      const job = env.JOBS.getByName(id)
      await (resume ? job.resume() : job.pause(id))
    }
  } catch (error) {
    log('warn', resume ? 'work_not_resumed' : 'work_not_paused', { id, error: messageOf(error) })
  }
}

async function untilNoCalls(): Promise<void> {
  while (currentActivity().calls > 0) await scheduler.wait(POLL_MS)
}

export const control = new Hono<AppEnv>()

control.use(async (c, next) => ((await holdsToken(c.env, c.req.raw)) ? next() : c.notFound()))

control.get('/', (c) => c.json(currentActivity()))

control.put('/', async (c) => {
  const permit = await c.req.json<Permit>()
  const previous = setPermit(permit)
  const unfinished = await listUnfinished(servicesOf(c.env).store).catch((error: unknown) => {
    // The permit still holds back new calls, and alarms still start what it allows.
    log('warn', 'work_not_listed', { error: messageOf(error) })
    c.executionCtx.waitUntil(counting('pending', untilNoCalls()))
    return []
  })
  for (const work of unfinished) {
    const allowed = allows(permit, work.id)
    if (allowed === allows(previous, work.id)) continue
    c.executionCtx.waitUntil(counting('pending', pauseOrResume(c.env, work, allowed)))
  }
  return c.json(currentActivity())
})
