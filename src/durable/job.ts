import { DurableObject } from 'cloudflare:workers'
import { ApiError, messageOf } from '../core/errors.ts'
import { log } from '../core/log.ts'
import { JOURNAL_TABLE, openJournal, readEntries, writeEntry } from '../episodes/journal.ts'
import type { JobContext, JobStep, StepResult } from '../jobs/job.ts'
import { GracefulStop, type StopMode } from '../ledger/graceful-stop.ts'
import { createContext } from '../routing/context.ts'
import { insertJob, type JobRow, updateJob } from '../store/jobs.ts'
import { migrate } from '../store/object-migrations.ts'
import { synthesisStep } from '../synthesis/step.ts'
import { trainingStep } from '../training/job.ts'
import type { Env } from './env.ts'
import { servicesOf } from './services.ts'

const STEPS = { training: trainingStep, synthesis: synthesisStep }

export type JobKind = keyof typeof STEPS
export type JobInput<Kind extends JobKind> = Parameters<(typeof STEPS)[Kind]>[0]

const MAX_FAILURES = 5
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

/** Runs long work as one step for each alarm, with its state stored in between, so that it survives a restart. */
export class Job extends DurableObject<Env> {
  readonly #services = servicesOf(this.env)
  readonly #cache = new Map<string, unknown>()
  /** The latest alarm's work, which may have ended. */
  #current: { stop: GracefulStop; done: Promise<void> } | undefined
  #failures = 0

  async start(header: Header, input: string): Promise<void> {
    const { storage } = this.ctx
    await insertJob(this.#services.store, header.id, header.kind)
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
    if (this.#services.mayRun(id)) return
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
      else if (this.#services.mayRun(header.id)) await this.#advance(header, stop)
      else await storage.setAlarm(Date.now() + PAUSED_ALARM_MS)
      this.#failures = 0
    } catch (error) {
      // A step that was stopped has not failed, and goes on from its journal.
      if (stop.signal.aborted) return storage.setAlarm(Date.now())
      log('warn', 'job_step_failed', { job: header.id, error: messageOf(error) })
      await storage.setAlarm(Date.now() + RETRY_DELAY_MS)
      const hopeless = error instanceof ApiError || ++this.#failures >= MAX_FAILURES
      if (hopeless) await this.#end(header, { status: 'failed', error: messageOf(error) })
    }
  }

  async #advance(header: Header, stop: GracefulStop): Promise<void> {
    const { storage } = this.ctx
    const outcome = await this.#step(header, stop)
    if ('result' in outcome) return this.#end(header, { status: 'done', result: outcome.result })
    storage.sql.exec(`delete from journal where scope != ? or path = 'state'`, OWN)
    writeEntry(storage.sql, OWN, 'state', outcome.state)
    await updateJob(this.#services.store, header.id, { progress: outcome.progress })
    await storage.setAlarm(Date.now())
  }

  #step({ id, kind, key }: Header, stop: GracefulStop): Promise<StepResult<unknown>> {
    const { sql } = this.ctx.storage
    const own = readEntries(sql, OWN)
    const [input, state] = [own.get('input'), own.get('state')].map((text): unknown => text && JSON.parse(text))
    const services = this.#services
    const contextFor: JobContext['contextFor'] = (name) =>
      createContext(services, { payer: { job: id, key }, reserves: true, journalStore: openJournal(sql, name), stop })
    return (STEPS[kind] as JobStep<unknown, unknown>)(input, state, { id, services, cache: this.#cache, contextFor })
  }

  async #end({ id }: Header, change: Partial<JobRow>): Promise<void> {
    await updateJob(this.#services.store, id, { ...change, finishedAt: Date.now() })
    log('info', 'job_ended', { job: id, status: change.status })
    this.#cache.clear()
    await this.ctx.storage.deleteAlarm()
    await this.ctx.storage.deleteAll()
  }
}
