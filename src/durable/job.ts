import { DurableObject } from 'cloudflare:workers'
import { synthesisStep } from '../episodes/synthesis.ts'
import { ApiError, messageOf } from '../errors.ts'
import { newId } from '../ids.ts'
import { log } from '../log.ts'
import type { JobOutcome, JobServices, JobStep } from '../models/job.ts'
import { trainingStep } from '../routing/router/training-job.ts'
import type { Nano } from '../scoring/money.ts'
import { insertJob, type JobRow, updateJob } from '../store/jobs.ts'
import { createContext } from './context.ts'
import { type Env, ledgerOf, storeOf } from './env.ts'
import { GracefulStop, type StopMode } from './graceful-stop.ts'
import { mayRun } from './local-server.ts'
import { JOURNAL_TABLE, migrate, openMemory, readEntries, writeEntry } from './storage.ts'

const STEPS = { training: trainingStep, synthesis: synthesisStep }

type JobKind = keyof typeof STEPS

const MOST_FAILURES = 5
const RETRY_DELAY_MS = 2000

/** A paused job keeps an alarm, so that it wakes on a server that may run it. */
const PAUSED_ALARM_MS = 3000

/** The journal's scope for the job's own input and state. All other scopes belong to the step that is running. */
const OWN = '#job'

interface Header {
  id: string
  kind: JobKind
  key: string | undefined
}

/** Starts a job and returns its id. Anything large belongs in a blob that the input names. */
export async function startJob<Kind extends JobKind>(
  env: Env,
  kind: Kind,
  input: Parameters<(typeof STEPS)[Kind]>[0],
  { key, budget }: { key: string | undefined; budget?: Nano },
): Promise<string> {
  const id = newId('job')
  if (budget !== undefined) await ledgerOf(env).setBudget(`job:${id}`, budget)
  await env.JOBS.getByName(id).start({ id, kind, key }, JSON.stringify(input))
  return id
}

/** Runs long work a step an alarm and keeps its state in between, so that it fits the platform's limits and survives a restart. */
export class Job extends DurableObject<Env> {
  readonly #cache = new Map<string, unknown>()
  /** The latest alarm's work, which may have ended. */
  #current: { stop: GracefulStop; done: Promise<void> } | undefined
  #failures = 0

  async start(header: Header, input: string): Promise<void> {
    const { storage } = this.ctx
    await insertJob(storeOf(this.env), header.id, header.kind)
    migrate(storage, [JOURNAL_TABLE])
    storage.kv.put('header', header)
    writeEntry(storage.sql, OWN, 'input', JSON.parse(input))
    await storage.setAlarm(Date.now())
  }

  /** Starts no more calls, and makes the job fail once those in flight have ended or been cut off. */
  async cancel(mode: StopMode): Promise<void> {
    const { storage } = this.ctx
    this.#current?.stop.request(mode)
    if (!storage.kv.get('header')) return
    storage.kv.put('cancelled', true)
    // The platform gives up on an alarm that keeps passing its limits, and the job would then never end.
    await storage.setAlarm(Date.now())
  }

  /** For a local server that may not run it any more. Returns once its calls in flight have ended. */
  async pause(id: string): Promise<void> {
    if (mayRun(this.env, id)) return
    this.#current?.stop.request('graceful')
    await this.#current?.done
  }

  async resume(): Promise<void> {
    if (this.ctx.storage.kv.get('header')) await this.ctx.storage.setAlarm(Date.now())
  }

  override alarm(): Promise<void> {
    const stop = new GracefulStop()
    this.#current = { stop, done: this.#wake(stop) }
    return this.#current.done
  }

  async #wake(stop: GracefulStop): Promise<void> {
    const { storage } = this.ctx
    const header = storage.kv.get<Header>('header')
    if (!header) return
    try {
      if (storage.kv.get('cancelled')) await this.#end(header, { status: 'failed', error: 'It was cancelled.' })
      else if (mayRun(this.env, header.id)) await this.#advance(header, stop)
      else await storage.setAlarm(Date.now() + PAUSED_ALARM_MS)
      this.#failures = 0
    } catch (error) {
      // A step that was stopped has not failed, and goes on from its journal.
      if (stop.signal.aborted) return storage.setAlarm(Date.now())
      log('warn', 'job_step_failed', { job: header.id, error: messageOf(error) })
      await storage.setAlarm(Date.now() + RETRY_DELAY_MS)
      const hopeless = error instanceof ApiError || ++this.#failures >= MOST_FAILURES
      if (hopeless) await this.#end(header, { status: 'failed', error: messageOf(error) })
    }
  }

  async #advance(header: Header, stop: GracefulStop): Promise<void> {
    const { storage } = this.ctx
    const outcome = await this.#step(header, stop)
    if ('result' in outcome) return this.#end(header, { status: 'done', result: outcome.result })
    storage.sql.exec(`delete from journal where scope != ? or path = 'state'`, OWN)
    writeEntry(storage.sql, OWN, 'state', outcome.state)
    await updateJob(storeOf(this.env), header.id, { progress: outcome.progress })
    await storage.setAlarm(Date.now())
  }

  #step({ id, kind, key }: Header, stop: GracefulStop): Promise<JobOutcome<unknown>> {
    const { sql } = this.ctx.storage
    const own = readEntries(sql, OWN)
    const [input, state] = [own.get('input'), own.get('state')].map((text): unknown => text && JSON.parse(text))
    const services: JobServices = {
      id,
      cache: this.#cache,
      contextFor: (name) =>
        createContext(this.env, {
          payer: { job: id, key },
          reserves: true,
          memory: openMemory(sql, name),
          stop,
        }),
    }
    return (STEPS[kind] as JobStep<unknown, unknown>)(input, state, services)
  }

  async #end({ id }: Header, change: Partial<JobRow>): Promise<void> {
    await updateJob(storeOf(this.env), id, { ...change, finishedAt: Date.now() })
    log('info', 'job_ended', { job: id, status: change.status })
    this.#cache.clear()
    await this.ctx.storage.deleteAlarm()
    await this.ctx.storage.deleteAll()
  }
}
