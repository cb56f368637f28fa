import { DurableObject } from 'cloudflare:workers'
import { ApiError, messageOf } from '../core/errors.ts'
import { log } from '../core/log.ts'
import { JOURNAL_TABLE, openJournal, readEntries, writeEntry } from '../episodes/journal.ts'
import { EPISODES_AT_ONCE, type JobContext, type JobStep, type StepResult } from '../jobs/job.ts'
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

/** The alarm keeps the object in memory while a step runs, and wakes it after a restart or a pause. */
const HEARTBEAT_MS = 3000

/** A step that passes a limit on memory or CPU kills its object, and would do so again after every heartbeat. */
const MAX_CRASHES = 6

/** The journal's scope for the job's own input and state. All other scopes belong to the step that is running. */
const OWN = '#job'

interface Header {
  id: string
  kind: JobKind
  key: string | undefined
}

/** Stored while a step runs, so only a crash leaves it behind. */
interface RunningStep {
  /** The size of the journal when it started. */
  journalRows: number
  /** How many times in a row it has been cut off with nothing new in its journal. */
  crashes: number
}

/**
 * Runs long work a step at a time, with its state stored in between, so that it survives a restart. An alarm starts a
 * step but does not wait for it: the platform kills an alarm after 15 minutes, and one call to a model can take longer.
 */
export class Job extends DurableObject<Env> {
  readonly #services = servicesOf(this.env)
  readonly #cache = new Map<string, unknown>()
  /** The work that an alarm has started, until it ends. */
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
    // Release 0.1.0 could leave a job without an alarm, and it would then never end.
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

  override async alarm(): Promise<void> {
    const { storage } = this.ctx
    const header = storage.kv.get<Header>('header')
    if (!header) return
    await storage.setAlarm(Date.now() + HEARTBEAT_MS)
    if (this.#current) return
    const stop = new GracefulStop()
    const done = this.#wake(header, stop)
      .catch((error: unknown) => log('warn', 'job_not_ended', { job: header.id, error: messageOf(error) }))
      .finally(() => {
        this.#current = undefined
      })
    this.#current = { stop, done }
  }

  async #wake(header: Header, stop: GracefulStop): Promise<void> {
    const { storage } = this.ctx
    try {
      if (storage.kv.get('cancelled')) await this.#end(header, { status: 'failed', error: 'It was cancelled.' })
      else if (this.#services.mayRun(header.id)) await this.#advance(header, stop)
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
    this.#markRunning()
    const outcome = await this.#step(header, stop).finally(() => storage.kv.delete('running'))
    if ('result' in outcome) return this.#end(header, { status: 'done', result: outcome.result })
    storage.sql.exec(`delete from journal where scope != ? or path = 'state'`, OWN)
    writeEntry(storage.sql, OWN, 'state', outcome.state)
    await updateJob(this.#services.store, header.id, { progress: outcome.progress })
    await storage.setAlarm(Date.now())
  }

  /** Throws if the step keeps crashing. One that gets further each time, as between deployments, may go on. */
  #markRunning(): void {
    const { kv, sql } = this.ctx.storage
    const journalRows = sql.exec<{ rows: number }>('select count(*) as rows from journal').one().rows
    const previous = kv.get<RunningStep>('running')
    const crashes = previous?.journalRows === journalRows ? previous.crashes + 1 : 0
    if (crashes >= MAX_CRASHES) {
      const message = `A step was cut off ${crashes} times in a row, as by a limit on memory or CPU. Try a smaller job.`
      throw new ApiError(500, 'job_crashed', message)
    }
    kv.put('running', { journalRows, crashes } satisfies RunningStep)
  }

  async #step({ id, kind, key }: Header, stop: GracefulStop): Promise<StepResult<unknown>> {
    const { sql } = this.ctx.storage
    const own = readEntries(sql, OWN)
    const [input, state] = [own.get('input'), own.get('state')].map((text): unknown => text && JSON.parse(text))
    const services = this.#services
    const contextFor: JobContext['contextFor'] = (name) =>
      createContext(services, { payer: { job: id, key }, capped: true, journalStore: openJournal(sql, name), stop })
    // A local server has no limit on connections, which is why its runners take many episodes too.
    const episodesAtOnce = Math.max(EPISODES_AT_ONCE, services.episodesPerRunner)
    const job = { id, services, cache: this.#cache, contextFor, episodesAtOnce }
    return (STEPS[kind] as JobStep<unknown, unknown>)(input, state, job)
  }

  async #end({ id }: Header, change: Partial<JobRow>): Promise<void> {
    await updateJob(this.#services.store, id, { ...change, finishedAt: Date.now() })
    log('info', 'job_ended', { job: id, status: change.status })
    this.#cache.clear()
    await this.ctx.storage.deleteAlarm()
    await this.ctx.storage.deleteAll()
  }
}
