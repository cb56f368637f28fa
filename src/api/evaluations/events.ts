import { streamSSE } from 'hono/streaming'
import { requireEvaluation } from '../../evaluations/access.ts'
import { findEvaluation } from '../../store/evaluations.ts'
import { route } from '../http/route.ts'
import { evaluationView, summaryOf } from './view.ts'

const POLL_MS = 250

/** Each poll is a D1 query, and a request may make 1,000. Clients of event streams reconnect by themselves. */
const MAX_POLLS = 800
const POLLS_A_KEEPALIVE = 60

export const events = route({
  method: 'get',
  path: '/v1/evaluations/:id/events',
  summary: 'Follow an evaluation',
  description:
    'A `progress` event, the evaluation without its leaderboard, comes with each change. The last is `end`, with the ' +
    'whole evaluation. A stream closes after about three minutes: if no `end` came, open it again.',
  scopes: ['read', 'evaluate'],
  produces: ['text/event-stream'],
  async handle({ c, store, params: { id } }) {
    await requireEvaluation(store, id)
    // Without this, the runtime may hold events back to compress them.
    c.header('content-encoding', 'identity')
    return streamSSE(c, async (stream) => {
      let last = ''
      for (let poll = 1; poll <= MAX_POLLS && !stream.aborted; poll++) {
        const row = await findEvaluation(store, 'id', id)
        if (!row) return
        if (row.status !== 'running')
          return stream.writeSSE({ event: 'end', data: JSON.stringify(await evaluationView(c, row)) })
        const data = JSON.stringify(await summaryOf(c, row))
        if (data !== last) await stream.writeSSE({ event: 'progress', data })
        else if (poll % POLLS_A_KEEPALIVE === 0) await stream.write(': running\n\n')
        last = data
        await stream.sleep(POLL_MS)
      }
    })
  },
})
