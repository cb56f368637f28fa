import type { Delta } from '../models/model.ts'
import type { Fields } from '../models/wire/json.ts'
import type { Completion, CompletionChoice, Envelope } from './completion.ts'

const encoder = new TextEncoder()

export interface ChatStream {
  /** Whether a chunk has been written, after which a failure can no longer be an HTTP status. */
  readonly begun: boolean
  /** Resolves with the first chunk. */
  response: Promise<Response>
  delta(delta: Delta, model: string): void
  finish(completion: Completion, usageApart: boolean): void
  fail(body: unknown): void
}

function wholeDelta({ message }: CompletionChoice): Delta {
  const { tool_calls, refusal, ...said } = message
  const calls = tool_calls?.map((call, index) => ({ ...call, index }))
  return { ...said, ...(refusal ? { refusal } : {}), ...(calls && { tool_calls: calls }) }
}

/** Writes one completion as server-sent events. `hangUp` is called when the client has stopped reading. */
export function createChatStream(envelope: Envelope, hangUp: () => void): ChatStream {
  const { readable, writable } = new IdentityTransformStream()
  const writer = writable.getWriter()
  const { promise: response, resolve } = Promise.withResolvers<Response>()
  let begun = false

  function write(text: string): void {
    if (!begun) {
      const headers = { 'content-type': 'text/event-stream; charset=utf-8', 'cache-control': 'no-cache, no-transform' }
      resolve(new Response(readable, { headers }))
    }
    begun = true
    writer.write(encoder.encode(text)).catch(hangUp)
  }

  function event(fields: Fields): string {
    return `data: ${JSON.stringify({ ...fields, ...envelope, object: 'chat.completion.chunk' })}\n\n`
  }

  function close(text: string): void {
    write(text)
    writer.close().catch(hangUp)
  }

  function finish({ choices, usage, ...rest }: Completion, usageApart: boolean): void {
    const { model } = rest
    // Only the first choice is streamed as it comes, and only by a model that can stream.
    const unsent = choices.slice(begun ? 1 : 0)
    const openings = unsent.map((choice) => ({ index: choice.index, delta: wholeDelta(choice), finish_reason: null }))
    const endings = choices.map(({ message: _message, ...choice }) => ({ ...choice, delta: {} }))
    // A client that did not ask for usage may not expect a chunk without choices, so it rides on the last one.
    const last = usageApart
      ? [
          { ...rest, choices: endings },
          { model, choices: [], usage },
        ]
      : [{ ...rest, choices: endings, usage }]
    const chunks = [...openings.map((choice) => ({ model, choices: [choice] })), ...last]
    close(`${chunks.map(event).join('')}data: [DONE]\n\n`)
  }

  return {
    get begun() {
      return begun
    },
    response,
    delta(delta, model) {
      write(
        event({
          model,
          choices: [{ index: 0, delta: begun ? delta : { role: 'assistant', ...delta }, finish_reason: null }],
        }),
      )
    },
    finish,
    fail: (body) => close(`data: ${JSON.stringify(body)}\n\n`),
  }
}
