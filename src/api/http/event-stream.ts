const encoder = new TextEncoder()
const HEADERS = { 'content-type': 'text/event-stream; charset=utf-8', 'cache-control': 'no-cache, no-transform' }

/** Well within the 100 s and more after which gateways and clients give up on a silent stream. */
const KEEP_ALIVE_MS = 15_000

/** Unlike Hono's `streamSSE`, it holds the response back until the first event, so that an early error has a status. */
export interface EventStream {
  readonly begun: boolean
  response: Promise<Response>
  /** Aborts when the client stops reading, which the request's own signal may not show. */
  signal: AbortSignal
  /** An empty text does not begin the response. */
  write(text: string): void
  /** Writes this whenever the stream has been silent for a while, which may be what begins it. */
  keepAlive(event: () => string): void
  close(text: string): void
}

export function createEventStream(): EventStream {
  const { readable, writable } = new IdentityTransformStream()
  const writer = writable.getWriter()
  const { promise: response, resolve } = Promise.withResolvers<Response>()
  const unread = new AbortController()
  const hangUp = (): void => unread.abort()
  let begun = false
  let isSilent = true
  let timer: ReturnType<typeof setInterval> | null = null

  function write(text: string): void {
    if (!text) return
    isSilent = false
    if (!begun) resolve(new Response(readable, { headers: HEADERS }))
    begun = true
    writer.write(encoder.encode(text)).catch(hangUp)
  }

  return {
    get begun() {
      return begun
    },
    response,
    signal: unread.signal,
    write,
    keepAlive(event) {
      timer = setInterval(() => {
        if (isSilent) write(event())
        isSilent = true
      }, KEEP_ALIVE_MS)
    },
    close(text) {
      if (timer) clearInterval(timer)
      write(text)
      writer.close().catch(hangUp)
    },
  }
}
