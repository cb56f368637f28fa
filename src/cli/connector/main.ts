// The connector on its own: the server bundles this into the one file that a device downloads.
import { parseArgs } from 'node:util'
import { messageOf } from '../../core/errors.ts'
import { connect } from './connect.ts'

const USAGE = `Usage: node connect.mjs ID --upstream BASE_URL [--model NAME] [--max-concurrency N]

Relays a Rostrum server's requests to the model server at BASE_URL.

  ROSTRUM_URL           the Rostrum server
  ROSTRUM_API_KEY       the device's connect token, or an admin key to register the device too
  ROSTRUM_UPSTREAM_KEY  the model server's own key, if it wants one`

/** The exit status for an error that a restart cannot fix, so that systemd can be told not to try. */
const EXIT_PERMANENT_ERROR = 2

async function main(): Promise<void> {
  const text = { type: 'string' } as const
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { upstream: text, model: text, 'max-concurrency': text, help: { type: 'boolean', short: 'h' } },
  })
  if (values.help) return console.log(USAGE)
  const { ROSTRUM_URL: server, ROSTRUM_API_KEY: key } = process.env
  const { upstream, model, 'max-concurrency': limit } = values
  const [id] = positionals
  if (!id || positionals.length > 1 || !upstream) throw new Error(`Give one ID, and --upstream.\n\n${USAGE}`)
  if (!server || !key) throw new Error(`Set ROSTRUM_URL and ROSTRUM_API_KEY.\n\n${USAGE}`)
  if (limit !== undefined && !/^\d+$/.test(limit))
    throw new Error(`--max-concurrency is "${limit}". Give a whole number.`)
  await connect({ server, key, id, upstream, model, maxConcurrency: limit === undefined ? undefined : Number(limit) })
}

main().catch((error: unknown) => {
  console.error(messageOf(error))
  process.exitCode = EXIT_PERMANENT_ERROR
})
