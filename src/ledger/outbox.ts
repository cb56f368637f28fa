// Tells a key's account how the calls that it pays for have ended, exactly once: each message is stored with the change
// that it reports, is sent until it arrives, and has a number by which the key ignores a repeat.

import type { Call } from '../core/call.ts'
import { createMutex } from '../core/concurrency.ts'
import type { AccountName } from './budget.ts'

export const OUTBOX_TABLE =
  'create table outbox (number integer primary key autoincrement, key text not null, settlements text not null)'

/** The end of a call: its row, or null if it has none, and the earlier row that this corrects. */
export interface Settlement {
  id: string
  call: Call | null
  replaces?: Call | undefined
}

/** `settlements` is JSON. */
export type Message = { number: number; key: AccountName; settlements: string }

/** These keep a row, and a request, well under their limits. */
const SETTLEMENTS_A_MESSAGE = 200
const MESSAGES_A_REQUEST = 20

export class Outbox {
  readonly #unsaved = new Map<AccountName, Settlement[]>()
  readonly #oneAtATime = createMutex()
  #isEmpty: boolean | undefined

  constructor(
    private readonly sql: SqlStorage,
    private readonly send: (key: AccountName, messages: Message[]) => Promise<void>,
  ) {}

  get isEmpty(): boolean {
    this.#isEmpty ??= this.sql.exec('select 1 from outbox limit 1').toArray().length === 0
    return this.#isEmpty
  }

  add(key: AccountName, settlement: Settlement): void {
    const settlements = this.#unsaved.get(key) ?? []
    this.#unsaved.set(key, settlements)
    this.#isEmpty = false
    if (settlements.push(settlement) === SETTLEMENTS_A_MESSAGE) this.save()
  }

  save(): void {
    for (const [key, settlements] of this.#unsaved) {
      this.sql.exec('insert into outbox (key, settlements) values (?, ?)', key, JSON.stringify(settlements))
    }
    this.#unsaved.clear()
  }

  /** Returns once every message that was saved before now has arrived. */
  deliver(): Promise<void> {
    return this.#oneAtATime(async () => {
      const last = this.sql.exec<{ last: number | null }>('select max(number) as last from outbox').one().last ?? 0
      const query = `select * from outbox order by number limit ${MESSAGES_A_REQUEST}`
      for (let sent = 0; ; ) {
        const messages = this.sql.exec<Message>(query).toArray()
        this.#isEmpty = messages.length === 0
        if (this.#isEmpty || sent >= last) return
        await Promise.all(
          Array.from(
            Map.groupBy(messages, ({ key }) => key),
            ([key, own]) => this.send(key, own),
          ),
        )
        sent = messages.at(-1)?.number ?? last
        this.sql.exec('delete from outbox where number <= ?', sent)
      }
    })
  }
}
