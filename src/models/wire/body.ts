import { createParser } from 'eventsource-parser'
import { isTooDeep, tryParseJson } from '../../core/json.ts'

/** Far above any real reply, and far below a Worker's memory. */
const MAX_BYTES = 32 * 1024 * 1024

/** A server that states a length has its reply ready, and this much of it comes at once. */
const MAX_BYTES_WHOLE = 32 * 1024

const PADDING = /^(\s|:.*[\r\n])+/
const EVENT = /^(data|event|id|retry|error):/

/** How long to wait for a server to close its stream once it has sent its last event. */
const LINGER_MS = 250

export interface BodyListener {
  /** A whole JSON body, or one chunk of a stream. */
  onValue(value: unknown): void
  /** Any bytes at all, which show that the server is alive. */
  onBytes?: (() => void) | undefined
  /** For a protocol whose streams do not end with `[DONE]`. */
  isDone?: (() => boolean) | undefined
}

export type BodyEnd =
  | { form: 'stream'; done: boolean; damaged: boolean }
  | { form: 'json' }
  | { form: 'other'; text: string }
  | { form: 'oversized' }
  | { form: 'too_deep' }

interface EventReader {
  end: BodyEnd & { form: 'stream' }
  feed(text: string): void
  close(): BodyEnd
}

/** Parses server-sent events, and the near misses of them that servers send. */
function createEventReader(onValue: BodyListener['onValue']): EventReader {
  const end = { form: 'stream' as const, done: false, damaged: false }
  let brokeOff = false
  let tooDeep = false

  function take(data: string, isError: boolean): void {
    const isDone = data.trim() === '[DONE]'
    // A parse that fails throws, which costs more than the rest of a short stream.
    const value = isDone ? undefined : tryParseJson(data)
    // A last event that breaks off is only where the stream was cut, which may be after the reply was complete.
    end.damaged ||= brokeOff
    if (isDone) end.done = true
    else if (isError) onValue({ error: value ?? data })
    else if (value !== undefined) onValue(value)
    // Events with no blank line between them arrive as one.
    else if (data.includes('\n')) for (const line of data.split('\n')) take(line, false)
    else if (isTooDeep(data)) tooDeep = true
    else if (data.trimStart().startsWith('{')) brokeOff = true
  }

  const { feed } = createParser({
    onEvent: ({ event, data }) => take(data, event === 'error'),
    onError({ field, value = '', line = '' }) {
      if (field === 'error') take(value, true)
      else if (line.startsWith('{') && tryParseJson(line) !== undefined) take(line, false)
    },
  })
  function close(): BodyEnd {
    feed('\n\n')
    return tooDeep ? { form: 'too_deep' } : end
  }
  return { end, feed, close }
}

async function withLingerTimeout<Value>(read: Promise<Value>): Promise<Value | undefined> {
  let timer: ReturnType<typeof setTimeout> | undefined
  const expired = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), LINGER_MS)
  })
  return Promise.race([read, expired]).finally(() => timer && clearTimeout(timer))
}

function endOf(text: string, onValue: BodyListener['onValue']): BodyEnd {
  const value = tryParseJson(text)
  if (value === undefined) return isTooDeep(text) ? { form: 'too_deep' } : { form: 'other', text }
  onValue(value)
  return { form: 'json' }
}

async function readPieces(response: Response, { onValue, onBytes, isDone }: BodyListener): Promise<BodyEnd> {
  const reader = response.body?.getReader()
  const decoder = new TextDecoder()
  let events: EventReader | undefined
  let text = ''
  let bytes = 0
  let isPlain = false
  try {
    while (reader) {
      const next = reader.read().catch(() => undefined)
      const read = await (events?.end.done || isDone?.() ? withLingerTimeout(next) : next)
      if (!read || read.done) break
      onBytes?.()
      bytes += read.value.length
      // A stream's framing is not kept, and can be a hundred times its words.
      if (bytes > MAX_BYTES * (events ? 8 : 1)) return { form: 'oversized' }
      text += decoder.decode(read.value, { stream: true })
      // Matching a string flattens it, so checking after every chunk would take quadratic time.
      if (!events && !isPlain) {
        text = text.replace(PADDING, '')
        isPlain = text.length > 'retry:'.length && !text.startsWith(':')
        if (EVENT.test(text)) events = createEventReader(onValue)
      }
      if (events) {
        events.feed(text)
        text = ''
      }
    }
  } finally {
    reader?.cancel().catch(() => {})
  }
  return events ? events.close() : endOf(text, onValue)
}

/** Far cheaper than a reader. A body that breaks off reads as empty. */
async function readWhole(response: Response, { onValue }: BodyListener): Promise<BodyEnd> {
  const text = (await response.text().catch(() => '')).replace(PADDING, '')
  if (!EVENT.test(text)) return endOf(text, onValue)
  const events = createEventReader(onValue)
  events.feed(text)
  return events.close()
}

/** Reads a body to its end, or until the connection fails. What it holds decides its form, whatever its headers say. */
export function readBody(response: Response, listener: BodyListener): Promise<BodyEnd> {
  const length = Number(response.headers.get('content-length'))
  // The length of a compressed body says nothing of its size.
  const isSmall = length > 0 && length <= MAX_BYTES_WHOLE && !response.headers.has('content-encoding')
  return isSmall ? readWhole(response, listener) : readPieces(response, listener)
}
