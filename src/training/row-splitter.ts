/** Each top-level array costs a scan of all that came before, and no valid body has this many. */
const MAX_ARRAYS = 100

/**
 * Splits the text of a JSON object, as it arrives, into the items of one top-level array and all the rest. A large table
 * would not fit in a Worker's memory if it were parsed whole.
 */
export class RowSplitter {
  readonly #opening: RegExp
  #depth = 0
  #inString = false
  #escaped = false
  /** The item being read, or null outside the array. */
  #item: string | null = null
  #items = 0
  #arrays = 0

  /** The object so far, with that array empty. */
  rest = ''

  constructor(field: string) {
    this.#opening = new RegExp(`[{,]\\s*"${field}"\\s*:\\s*\\[$`)
  }

  /** The text of each item that this piece completes. Nothing is validated: that is for `JSON.parse` to do. */
  *push(piece: string): Generator<string> {
    let start = 0
    for (let index = 0; index < piece.length; index++) {
      const character = piece[index]
      if (this.#isQuoted(character)) continue
      const inArray = this.#item !== null && this.#depth === 2
      if (character === '{' || character === '[') this.#depth += 1
      if (character === '}' || character === ']') this.#depth -= 1

      if (inArray && (character === ',' || character === ']')) {
        const item = this.#item + piece.slice(start, index)
        const closes = character === ']'
        if (!closes || this.#items > 0 || item.trim() !== '') yield item
        this.#items += 1
        this.#item = closes ? null : ''
        start = closes ? index : index + 1
      } else if (character === '[' && this.#depth === 2 && this.#arrays++ < MAX_ARRAYS) {
        this.rest += piece.slice(start, index + 1)
        start = index + 1
        if (this.#opening.test(this.rest)) this.#item = ''
      }
    }
    if (this.#item === null) this.rest += piece.slice(start)
    else this.#item += piece.slice(start)
  }

  #isQuoted(character: string | undefined): boolean {
    if (this.#escaped) this.#escaped = false
    else if (character === '"') this.#inString = !this.#inString
    else if (this.#inString && character === '\\') this.#escaped = true
    return this.#inString
  }
}
