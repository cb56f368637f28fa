import { setTimeout as sleep } from 'node:timers/promises'
import { createParser } from 'eventsource-parser'
import type { EvaluationSummary, EvaluationView } from '../../api/evaluations/view.ts'
import { formatUsd } from '../../core/money.ts'
import type { Client } from '../client.ts'
import { CliError, PROGRAM } from '../output.ts'
import { progressBar } from '../progress.ts'

/** A deploy or a restart interrupts the stream, and the evaluation goes on. */
const MAX_FAILURES = 30

/** Reads one event stream to its end. Returns the finished evaluation, unless the stream closed first. */
async function listen(
  client: Client,
  id: string,
  onProgress: (summary: EvaluationSummary) => void,
): Promise<EvaluationView | undefined> {
  let ended: EvaluationView | undefined
  const parser = createParser({
    onEvent({ event, data }) {
      if (event === 'end') ended = JSON.parse(data)
      onProgress(JSON.parse(data))
    },
  })
  const response = await client.send('GET', `/v1/evaluations/${id}/events`)
  const decoder = new TextDecoder()
  for await (const chunk of response.body ?? []) parser.feed(decoder.decode(chunk, { stream: true }))
  return ended
}

/** Shows the progress and running cost of this command's evaluation until it ends. */
export async function followEvaluation(client: Client, evaluation: EvaluationView): Promise<EvaluationView> {
  const bar = progressBar('episodes')
  let failures = 0

  function show({ progress, costUsd }: EvaluationSummary): void {
    failures = 0
    const errors = progress.errors > 0 ? `, errors ${progress.errors}` : ''
    bar.show(progress.finished, progress.total, `cost ${formatUsd(costUsd)}${errors}`)
  }

  async function reconnect(error: unknown): Promise<undefined> {
    const passing =
      !(error instanceof CliError) ||
      [undefined, 'unreachable', 'rate_limit_exceeded', 'internal_error'].includes(error.code)
    if (!passing) throw error
    if (++failures >= MAX_FAILURES) {
      const cancel = `${PROGRAM} evaluations cancel ${evaluation.id}`
      throw new CliError(
        `Lost the server at ${client.url}. The evaluation goes on when it is back; \`${cancel}\` stops it.`,
      )
    }
    await sleep(2000)
  }

  client.claim(evaluation.id)
  show(evaluation)
  try {
    for (;;) {
      const ended = await listen(client, evaluation.id, show).catch(reconnect)
      if (ended) return ended
    }
  } finally {
    bar.stop()
  }
}
