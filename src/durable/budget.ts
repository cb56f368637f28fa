import { DurableObject } from 'cloudflare:workers'
import type { Call } from '../core/call.ts'
import { createMutex } from '../core/concurrency.ts'
import { messageOf } from '../core/errors.ts'
import { hashText } from '../core/hash.ts'
import { log } from '../core/log.ts'
import { BOOK_TABLE, Book } from '../ledger/book.ts'
import {
  type Account,
  type AccountName,
  type BudgetChange,
  keyBeside,
  type ReservationRequest,
} from '../ledger/budget.ts'
import { EPISODE_TABLES } from '../ledger/episode-book.ts'
import type { Operation, OperationResult, ReserveResult } from '../ledger/ledger.ts'
import { type Message, OUTBOX_TABLE, Outbox } from '../ledger/outbox.ts'
import { getCall, saveCalls } from '../store/calls.ts'
import { saveNotes } from '../store/live-episodes.ts'
import { migrate } from '../store/object-migrations.ts'
import { warnIfFilling } from '../store/size.ts'
import { budgetOf, directoryOf, type Env } from './env.ts'
import { openAccount } from './ledger-client.ts'
import { servicesOf } from './services.ts'

const MIGRATIONS = [BOOK_TABLE, OUTBOX_TABLE, EPISODE_TABLES]

const FLUSH_BATCH = 500

/** An account flushes once a second, or less often when so many are active that D1 would get over 200 writes a second. */
const MIN_FLUSH_DELAY_MS = 1000
const DELAY_PER_ACCOUNT_MS = 5

/** An object that has had no event for ten seconds may be evicted, which would end its leases. */
const MAX_ALARM_DELAY_MS = 5000

/** An account that has been idle for this long leaves the directory. */
const IDLE_MS = 30_000

/** The budget of one key, evaluation or job, and its calls until D1 has them: see ledger/book.ts. Each method gets its account's name. */
export class Budget extends DurableObject<Env> {
  readonly #outbox = new Outbox(this.ctx.storage.sql, async (key, messages) =>
    budgetOf(this.env, key).receive(key, this.#book.account.name, messages),
  )
  readonly #withFlushLock = createMutex()
  #book!: Book
  /** Its latest request to the directory. They go one after another, so that leaving cannot overtake joining. */
  #listing: Promise<unknown> = Promise.resolve()
  #isListed = false
  #flushDelayMs = MIN_FLUSH_DELAY_MS
  #flushedAt = 0
  #activeAt = 0
  #alarmAt = Number.POSITIVE_INFINITY

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env)
    const account = ctx.storage.kv.get<Account>('account')
    if (!account) return
    this.#book = this.#openBook(account)
    if (!this.#book.isIdle) this.#commit()
  }

  /** A local server's control token is new each time that it starts, and no caller outlives that. A deployment has none. */
  #openBook(account: Account): Book {
    const { kv } = this.ctx.storage
    migrate(this.ctx.storage, MIGRATIONS)
    const server = hashText(this.env.ROSTRUM_CONTROL_TOKEN ?? '')
    const isSameServer = kv.get('server') === server
    if (!isSameServer) kv.put('server', server)
    return new Book(this.ctx.storage, this.#outbox, account, isSameServer)
  }

  async #open(name: AccountName): Promise<Book> {
    this.#book ??= await this.ctx.blockConcurrencyWhile(async () => {
      const account = await openAccount(this.env, servicesOf(this.env).store, name)
      this.ctx.storage.kv.put('account', account)
      this.#book = this.#openBook(account)
      return this.#book
    })
    return this.#book
  }

  async account(name: AccountName): Promise<Account> {
    return (await this.#open(name)).account
  }

  async setBudget(name: AccountName, change: BudgetChange): Promise<void> {
    const book = await this.#open(name)
    book.setBudget(change)
    book.save()
  }

  /** It takes and returns JSON, which crosses between objects faster than the same values do. */
  async apply(name: AccountName, json: string): Promise<string> {
    const book = await this.#open(name)
    const operations: Operation[] = JSON.parse(json)
    const results: OperationResult[] = operations.map(() => null)
    const pending: { index: number; key: AccountName; request: ReservationRequest }[] = []
    // Closing first makes room for the batch's own reservations.
    for (const [index, operation] of operations.entries()) {
      if (operation.kind === 'note') book.episodes.note(operation.note)
      if (operation.kind === 'renew') book.renew(operation.id)
      if (operation.kind === 'close' && !book.close(operation.id, operation.call)) results[index] = 'late'
    }
    for (const [index, operation] of operations.entries()) {
      if (operation.kind !== 'reserve') continue
      const { request } = operation
      const key = keyBeside(name, request)
      const result = book.reserve(request)
      results[index] = result
      if (key && result?.verdict === 'held') pending.push({ index, key, request })
    }
    this.#commit()

    for (const [key, own] of Map.groupBy(pending, (each) => each.key)) {
      const answers = await this.#askKey(
        key,
        own.map(({ request }) => request),
      )
      for (const [at, { index }] of own.entries()) results[index] = answers[at] ?? null
    }
    // A reader finds this account's rows through the directory, so a call is not answered before that lists it.
    if (operations.some(({ kind }) => kind === 'close')) await this.#listing
    return JSON.stringify(results)
  }

  /** If this throws, the calls stay pending until their holders void them or their leases end. */
  async #askKey(key: AccountName, requests: ReservationRequest[]): Promise<(ReserveResult | null)[]> {
    const answers: (ReserveResult | null)[] = JSON.parse(
      await budgetOf(this.env, key).hold(key, JSON.stringify(requests)),
    )
    const results = requests.map(({ id }, index) => {
      const answer = answers[index]
      if (answer?.verdict !== 'held') {
        this.#book.withdraw(id)
        return answer ?? null
      }
      const fee = this.#book.confirm(id, answer.fee)
      return fee === undefined ? null : { ...answer, fee }
    })
    this.#commit()
    return results
  }

  async correct(name: AccountName, id: string, call: Call | null): Promise<void> {
    await this.#open(name)
    await this.#withFlushLock(async () => {
      const earlier = this.#book.unsentRow(id) ?? (await getCall(servicesOf(this.env).store, id))
      if (earlier && (earlier.status !== 'lost' || call?.status === 'lost')) return
      const row: Call | undefined = call ?? (earlier && { ...earlier, status: 'failed', cost: 0 })
      if (row) this.#book.replace(row, earlier)
      this.#commit()
    })
  }

  /** For a key: reserves the calls of an evaluation or a job that it pays for. */
  async hold(name: AccountName, json: string): Promise<string> {
    const book = await this.#open(name)
    const results = (JSON.parse(json) as ReservationRequest[]).map((request) => book.hold(request))
    this.#commit()
    return JSON.stringify(results)
  }

  /** For a key: learns how those calls ended. */
  async receive(name: AccountName, home: AccountName, messages: Message[]): Promise<void> {
    const book = await this.#open(name)
    const { kv } = this.ctx.storage
    const received = kv.get<number>(`received/${home}`) ?? 0
    for (const { number, settlements } of messages.filter((message) => message.number > received)) {
      for (const settlement of JSON.parse(settlements)) book.settle(settlement)
      kv.put(`received/${home}`, number)
    }
    this.#commit()
  }

  async waitForRoom(name: AccountName, request: ReservationRequest): Promise<boolean> {
    return (await this.#open(name)).waiting.wait(request)
  }

  async flush(name: AccountName): Promise<void> {
    const book = await this.#open(name)
    const { store } = servicesOf(this.env)
    await this.#withFlushLock(async () => {
      let rows: Call[]
      do {
        rows = book.unsentRows(FLUSH_BATCH)
        // A key's object that is new reads its balance from D1, so it must hear of a row before D1 has it.
        await this.#outbox.deliver()
        await book.episodes.flush((notes) => saveNotes(store, notes))
        if (rows.length === 0) return
        warnIfFilling(store, await saveCalls(store, rows))
        book.markSent(rows)
      } while (rows.length === FLUSH_BATCH)
    })
  }

  /** Ends leases, flushes, and leaves the directory once there is nothing left to do. */
  override async alarm(): Promise<void> {
    const book = this.#book
    this.#alarmAt = Number.POSITIVE_INFINITY
    book.expireLeases()
    book.save()
    book.episodes.forgetIdle()
    if (Date.now() >= this.#flushedAt + this.#flushDelayMs) {
      try {
        await this.flush(book.account.name)
        this.#flushedAt = Date.now()
      } catch (error) {
        log('warn', 'ledger_not_flushed', { error: messageOf(error) })
        this.#join()
        return this.#setAlarm(MAX_ALARM_DELAY_MS)
      }
    }
    const idleMs = Date.now() - this.#activeAt
    if (book.hasUnsent) this.#setAlarm(this.#flushDelayMs)
    else if (book.hasOwnCallsInFlight) this.#setAlarm(MAX_ALARM_DELAY_MS)
    else if (idleMs < IDLE_MS) this.#setAlarm(IDLE_MS - idleMs, IDLE_MS)
    else await this.#leave()
  }

  #commit(): void {
    this.#book.save()
    this.#activeAt = Date.now()
    this.#join()
    this.#setAlarm(this.#flushDelayMs)
    // The alarm tries again.
    if (!this.#outbox.isEmpty) this.#outbox.deliver().catch(() => undefined)
  }

  #setAlarm(delayMs: number, atMostMs = MAX_ALARM_DELAY_MS): void {
    const at = Date.now() + Math.min(delayMs, atMostMs)
    if (at >= this.#alarmAt) return
    this.#alarmAt = at
    void this.ctx.storage.setAlarm(at)
  }

  /** If the directory cannot be reached, calls go on, and their rows still reach D1 by the alarm. */
  #join(): void {
    if (this.#isListed) return
    this.#isListed = true
    this.#listing = this.#listing
      .then(async () => {
        const active = await directoryOf(this.env).join(this.#book.account.name)
        this.#flushDelayMs = Math.max(MIN_FLUSH_DELAY_MS, active * DELAY_PER_ACCOUNT_MS)
      })
      .catch(() => {
        this.#isListed = false
      })
  }

  async #leave(): Promise<void> {
    this.#isListed = false
    const left = this.#listing.then(async () => directoryOf(this.env).leave(this.#book.account.name))
    this.#listing = left.catch(() => undefined)
    await left
  }
}
