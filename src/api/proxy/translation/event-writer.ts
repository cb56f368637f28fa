import type { Call } from '../../../core/call.ts'
import type { ApiError } from '../../../core/errors.ts'
import { type Fields, stringOf } from '../../../core/json.ts'
import type { Reply } from '../../../models/model.ts'
import { PRODUCER_FIELD } from '../../../routing/handover.ts'
import type { ReplyWriter } from '../protocol.ts'
import type { EventBuffer } from './event-buffer.ts'
import type { ReplyParts } from './reply-parts.ts'

/** What Messages and Responses each do to write a reply. All add their events to the buffer. */
export interface ReplySteps {
  /** Adds the opening events, once. */
  begin(model: string): void
  /** Passes on an event of a server that speaks the client's protocol. `mark` is a router's, or empty. */
  relay(event: Fields, model: string, mark: string): void
  /** Adds the rest of the reply, and returns all of it. */
  finish(reply: Reply, calls: readonly Call[]): Promise<Fields>
  fail(error: ApiError): void
  keepAlive(): void
}

export function createEventWriter(events: EventBuffer, parts: ReplyParts, steps: ReplySteps): ReplyWriter {
  let mark = ''
  return {
    whole: steps.finish,
    delta(delta, model) {
      mark ||= stringOf(delta[PRODUCER_FIELD])
      if (delta.rostrum_events) for (const event of delta.rostrum_events) steps.relay(event, model, mark)
      else {
        steps.begin(model)
        parts.push(delta)
      }
      return events.take()
    },
    async end(reply, calls) {
      await steps.finish(reply, calls)
      return events.take()
    },
    error(error) {
      steps.fail(error)
      return events.take()
    },
    keepAlive() {
      steps.keepAlive()
      return events.take()
    },
  }
}
