import { createParser } from 'eventsource-parser'
import { parseJson } from './json.ts'

/** Far above any real reply, and far below a Worker's memory. */
const MOST_BYTES = 32 * 1024 * 1024

/** How long to wait for a server to close its stream once it has said `[DONE]`. */
const LINGER_MS = 250

export interface BodyListener {
  /** A whole JSON body, or one chunk of a stream. */
  onValue(value: unknown): void
  /** Any bytes at all, which show that the server is alive. */
  onBytes?: (() => void) | undefined
}

export type BodyEnd =
  | { form: 'stream'; done: boolean; damaged: boolean }
  | { form: 'json' }
  | { form: 'other'; text: string }
  | { form: 'oversized' }

/** Parses server-sent events, and the near misses of them that servers send. */
function createEventReader(onValue: BodyListener['onValue']): {
  feed(text: string): void
  end: BodyEnd & { form: 'stream' }
} {
  const end = { form: 'stream' as const, done: false, damaged: false }
  let brokeOff = false

  function take(data: string, isError: boolean): void {
    const value = parseJson(data)
    // A last event that breaks off is only where the stream was cut, which may be after the reply was complete.
    end.damaged ||= brokeOff
    if (data.trim() === '[DONE]') end.done = true
    else if (isError) onValue({ error: value ?? data })
    else if (value !== undefined) onValue(value)
    // Events with no blank line between them arrive as one.
    else if (data.includes('\n')) for (const line of data.split('\n')) take(line, false)
    else if (data.trimStart().startsWith('{')) brokeOff = true
  }

  const { feed } = createParser({
    onEvent: ({ event, data }) => take(data, event === 'error'),
    onError({ field, value = '', line = '' }) {
      if (field === 'error') take(value, true)
      else if (line.startsWith('{') && parseJson(line) !== undefined) take(line, false)
    },
  })
  return { feed, end }
}

async function lingering<Value>(read: Promise<Value>): Promise<Value | undefined> {
  let timer: ReturnType<typeof setTimeout> | undefined
  const expired = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), LINGER_MS)
  })
  return Promise.race([read, expired]).finally(() => timer && clearTimeout(timer))
}

/** Reads a body to its end, or until the connection fails. What it holds decides its form, whatever its headers say. */
export async function readBody(response: Response, { onValue, onBytes }: BodyListener): Promise<BodyEnd> {
  const reader = response.body?.getReader()
  const decoder = new TextDecoder()
  let events: ReturnType<typeof createEventReader> | undefined
  let text = ''
  let bytes = 0
  try {
    while (reader) {
      const next = reader.read().catch(() => undefined)
      const read = await (events?.end.done ? lingering(next) : next)
      if (!read || read.done) break
      onBytes?.()
      bytes += read.value.length
      // A stream's framing is not kept, and can be a hundred times its words.
      if (bytes > MOST_BYTES * (events ? 8 : 1)) return { form: 'oversized' }
      text += decoder.decode(read.value, { stream: true })
      if (!events) {
        text = text.replace(/^(\s|:.*[\r\n])+/, '')
        if (/^(data|event|id|retry|error):/.test(text)) events = createEventReader(onValue)
      }
      if (events) {
        events.feed(text)
        text = ''
      }
    }
  } finally {
    reader?.cancel().catch(() => {})
  }

  if (events) {
    events.feed('\n\n')
    return events.end
  }
  const value = parseJson(text)
  if (value === undefined) return { form: 'other', text }
  onValue(value)
  return { form: 'json' }
}
