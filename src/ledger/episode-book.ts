// What a key's account knows of its live episodes: what each has spent, and its arm in each trial. Both are decided in
// the commit that reserves a call, so neither a crash nor two requests at once can give an episode a second arm.
// A commit only appends its changes to a log, and a flush writes them to their rows, which lie all over the disk.

import { LRUCache } from 'lru-cache'
import type { Call } from '../core/call.ts'
import { quote } from '../core/errors.ts'
import { type Assignment, type EpisodeNote, type HeldArm, isNamedEpisode, type LiveTag } from '../core/live-episode.ts'
import { formatUsd, type Nano, toUsd } from '../core/money.ts'
import { batchesOf } from '../store/bulk.ts'
import { ADMIN_KEY_ID } from '../store/calls.ts'
import type { ReservationRequest } from './budget.ts'

export const EPISODE_TABLES = `create table episodes (id text primary key, day integer not null, state text not null) without rowid;
  create index episodes_day on episodes (day);
  create table changes (number integer primary key autoincrement, notes text not null, states text not null)`

const SAVE = `insert into episodes select value ->> 0, value ->> 1, value ->> 2 from json_each(?) where true
  on conflict do update set state = excluded.state`

const DAY_MS = 86_400_000

/** An episode that makes no call for this long is forgotten here. D1 keeps its row. */
const IDLE_DAYS = 30
const FORGOTTEN_AT_A_TIME = 5000

/** A row has the notes of one batch, so this keeps a statement well under D1's limit. */
const NOTES_LENGTH = 500_000

export type EpisodeRefusal =
  { verdict: 'otherArm'; trial: string; held: HeldArm } | { verdict: 'overLimit'; message: string }

interface Draw extends Pick<Assignment, 'by' | 'trial' | 'arm' | 'share'> {
  episode: string
}

/** Of a named episode, or of the unnamed ones that have the same opening. */
interface State {
  /** Both are undefined until it has made a call. `day` is that of its latest. */
  startedAt?: number
  day?: number
  spent: Nano
  draws: Draw[]
}

export class EpisodeBook {
  readonly #recent = new LRUCache<string, State>({ max: 5000 })
  readonly #unsaved = new Map<string, State>()
  readonly #unflushed = new Map<string, State>()
  #notes: EpisodeNote[] = []

  constructor(private readonly sql: SqlStorage) {
    for (const { states } of sql.exec<{ states: string }>('select states from changes order by number')) {
      for (const [id, state] of JSON.parse(states)) this.#unflushed.set(id, state)
    }
  }

  get hasUnflushed(): boolean {
    return this.sql.exec('select 1 from changes limit 1').toArray().length > 0
  }

  /** Why this call may not be sent, if it may not. `inFlight` gives all the account's open calls. */
  refusalOf(request: ReservationRequest, inFlight: () => Call[]): EpisodeRefusal | undefined {
    const { live, assignments = [], model, cost } = request
    if (!live) return undefined
    for (const assignment of assignments) {
      const { trial, arm, since, opening } = assignment
      const held = this.#earlierDraw(live, assignment)
      if (held && (held.trial !== trial || held.arm !== arm)) return { verdict: 'otherArm', trial, held }
      const beganBefore = !held && !opening && (this.#stateOf(live.episode).startedAt ?? since) < since
      if (beganBefore) return { verdict: 'otherArm', trial, held: null }
    }
    if (live.limit === undefined) return undefined
    const own = inFlight().filter(({ episode }) => episode === live.episode)
    const used = own.reduce((sum, call) => sum + (call.cost ?? 0), this.#stateOf(live.episode).spent)
    if (used + (cost ?? 0) <= live.limit) return undefined
    const usd = (nano: Nano | null): string => formatUsd(toUsd(nano))
    const message =
      `The episode ${quote(live.name)} has ${usd(Math.max(0, live.limit - used))} left of its cost limit of ` +
      `${usd(live.limit)}, and the next call to "${model}" could cost ${usd(cost)}. Stop its loop, or raise the limit.`
    return { verdict: 'overLimit', message }
  }

  /** For a call that has been reserved. */
  open({ live, assignments = [], key = ADMIN_KEY_ID, requestedModel = '', createdAt }: ReservationRequest): void {
    if (!live) return
    const { episode, name } = live
    const isKnown = name !== undefined && this.#stateOf(episode).startedAt !== undefined
    if (!isKnown) this.note({ kind: 'started', episode, key, name, model: requestedModel, at: createdAt })
    if (name !== undefined) this.#touch(episode, createdAt)
    for (const assignment of assignments) this.#assign(live, assignment, createdAt)
  }

  /** With a `sign` of -1, takes a call out again. */
  charge({ episode, cost }: Call, sign: 1 | -1): void {
    if (cost && episode && isNamedEpisode(episode)) this.#change(episode).spent += sign * cost
  }

  note(note: EpisodeNote): void {
    this.#notes.push(note)
  }

  save(): void {
    if (this.#notes.length === 0 && this.#unsaved.size === 0) return
    const [notes, states] = [JSON.stringify(this.#notes), JSON.stringify([...this.#unsaved])]
    this.sql.exec('insert into changes (notes, states) values (?, ?)', notes, states)
    for (const [id, state] of this.#unsaved) this.#unflushed.set(id, state)
    this.#unsaved.clear()
    this.#notes = []
  }

  /** Hands over every note that was saved before now, oldest first, and forgets those that `send` has taken. */
  async flush(send: (notes: EpisodeNote[]) => Promise<void>): Promise<void> {
    const last = this.sql.exec<{ last: number | null }>('select max(number) as last from changes').one().last ?? 0
    const rows = Array.from(this.#unflushed, ([id, state]) => [id, state.day ?? today(), JSON.stringify(state)])
    for (const some of batchesOf(rows, 1000)) this.sql.exec(SAVE, JSON.stringify(some))
    this.#unflushed.clear()
    const query = 'select number, notes from changes where number <= ? order by number'
    for (let sent = 0; sent < last; ) {
      const notes: EpisodeNote[] = []
      let length = 0
      for (const row of this.sql.exec<{ number: number; notes: string }>(query, last)) {
        notes.push(...JSON.parse(row.notes))
        sent = row.number
        length += row.notes.length
        if (length > NOTES_LENGTH) break
      }
      if (notes.length > 0) await send(notes)
      this.sql.exec('delete from changes where number <= ?', sent)
    }
  }

  /** The indexed `day` is brought up to date only here, which spares each call a write. */
  forgetIdle(): void {
    const due = `id in (select id from episodes where day < ?1 limit ${FORGOTTEN_AT_A_TIME})`
    const cutoff = today() - IDLE_DAYS
    this.sql.exec(`update episodes set day = state ->> 'day' where ${due} and state ->> 'day' >= ?1`, cutoff)
    const query = `delete from episodes where ${due} and coalesce(state ->> 'day', 0) < ?1 returning id`
    for (const { id } of this.sql.exec<{ id: string }>(query, cutoff)) this.#recent.delete(id)
  }

  #assign(live: LiveTag, assignment: Assignment, at: number): void {
    const { episode } = live
    const { by, trial, arm, opening, period } = assignment
    const earlier = this.#earlierDraw(live, assignment)
    const unit = opening?.hash ?? episode
    this.#touch(unit, at)
    if (earlier && !opening) return
    const draw = earlier ?? { by, trial, arm, share: assignment.share, episode }
    if (!earlier) {
      const state = this.#change(unit)
      state.draws = [...state.draws.filter((other) => other.by !== by), draw]
    }
    const isStart = !earlier || opening?.isStart === true
    this.note({ kind: 'assigned', episode, trial, arm, share: draw.share, period, draw: draw.episode, isStart })
  }

  /** A common opening, such as "Hello", would otherwise keep its arm for good. So a new share or trial draws it again. */
  #earlierDraw({ episode }: LiveTag, { by, trial, share, opening }: Assignment): Draw | undefined {
    const draw = this.#stateOf(opening?.hash ?? episode).draws.find((each) => each.by === by)
    return opening?.isStart && (draw?.share !== share || draw.trial !== trial) ? undefined : draw
  }

  #stateOf(id: string): State {
    const known = this.#unsaved.get(id) ?? this.#unflushed.get(id) ?? this.#recent.get(id)
    if (known) return known
    const [row] = this.sql.exec<{ state: string }>('select state from episodes where id = ?', id)
    const state: State = row ? JSON.parse(row.state) : { spent: 0, draws: [] }
    this.#recent.set(id, state)
    return state
  }

  #change(id: string): State {
    const state = this.#stateOf(id)
    this.#unsaved.set(id, state)
    return state
  }

  #touch(id: string, at: number): void {
    const { day, startedAt = at } = this.#stateOf(id)
    if (day !== today()) Object.assign(this.#change(id), { day: today(), startedAt })
  }
}

const today = (): number => Math.floor(Date.now() / DAY_MS)
