// Which item of a streamed response an event belongs to. Some servers change an item's id from one event to the next,
// and Ollama gives several items the same `output_index`, so neither alone tells them apart.

import type { Fields } from '../../../core/json.ts'

export type TextField = 'content' | 'refusal' | 'reasoning_content'

/** An item as it is streamed, with what has been passed on of it. */
export interface OpenItem extends Record<TextField | 'arguments', string> {
  index: number
  item: Fields
  callIndex?: number
  isDone: boolean
}

/** What an event says of its item. */
type Identity = { type?: unknown; call_id?: unknown; id?: unknown }

const mayBeSame = (first: unknown, second: unknown): boolean => !first || !second || first === second

export class OpenItems {
  readonly all: OpenItem[] = []
  readonly #byIndex = new Map<number, OpenItem[]>()

  /** The item at this index that it could be, or else a new one. Of several, that is the one with its id, or the latest. */
  find(index: number, { type, call_id, id }: Identity): OpenItem {
    const fitting = (this.#byIndex.get(index) ?? []).filter(
      ({ item, isDone }) => mayBeSame(item.type, type) && (!isDone || mayBeSame(item.call_id, call_id)),
    )
    return fitting.findLast(({ item }) => id && item.id === id) ?? fitting.at(-1) ?? this.#add(index)
  }

  #add(index: number): OpenItem {
    const open = { index, item: {}, isDone: false, content: '', refusal: '', reasoning_content: '', arguments: '' }
    this.all.push(open)
    this.#byIndex.set(index, [...(this.#byIndex.get(index) ?? []), open])
    return open
  }
}
