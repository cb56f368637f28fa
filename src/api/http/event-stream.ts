const encoder = new TextEncoder()
const HEADERS = { 'content-type': 'text/event-stream; charset=utf-8', 'cache-control': 'no-cache, no-transform' }

/** Unlike Hono's `streamSSE`, it holds the response back until the first event, so that an early error has a status. */
export interface EventStream {
  readonly begun: boolean
  response: Promise<Response>
  /** Aborts when the client stops reading, which the request's own signal may not show. */
  signal: AbortSignal
  write(text: string): void
  close(text: string): void
}

export function createEventStream(): EventStream {
  const { readable, writable } = new IdentityTransformStream()
  const writer = writable.getWriter()
  const { promise: response, resolve } = Promise.withResolvers<Response>()
  const unread = new AbortController()
  const hangUp = (): void => unread.abort()
  let begun = false

  function write(text: string): void {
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
    close(text) {
      write(text)
      writer.close().catch(hangUp)
    },
  }
}
