import type { Fields } from '../../../core/json.ts'

/** Collects the server-sent events of Messages or Responses, whose clients go by the `event:` line. */
export interface EventBuffer {
  add(event: Fields): void
  addComment(words: string): void
  /** The events since the last call. */
  take(): string
}

/** For a reply that is not streamed, it keeps nothing. */
export function createEventBuffer(isStreamed: boolean): EventBuffer {
  let text = ''
  return {
    add(event) {
      // The type may come from upstream, and a line break in it would start another field.
      if (isStreamed) text += `event: ${String(event.type).replace(/[\r\n]/g, '')}\ndata: ${JSON.stringify(event)}\n\n`
    },
    addComment(words) {
      text += `: ${words}\n\n`
    },
    take() {
      const taken = text
      text = ''
      return taken
    },
  }
}
