import type { Command } from 'commander'
import type { Client } from './client.ts'
import { CliError } from './output.ts'
import { notePaused, pausedWork } from './paused-work.ts'
import { adminKeyOf, dataFolder } from './server/folder.ts'
import { acquireServer } from './server/temporary.ts'

/** Runs a command against ROSTRUM_URL, or else against the data folder's server, which it starts if none is running. */
export async function withClient<Result>(command: Command, work: (client: Client) => Promise<Result>): Promise<Result> {
  // Loaded here because undici takes a while, and --help does without it.
  const { createClient } = await import('./client.ts')
  const { ROSTRUM_URL: url, ROSTRUM_API_KEY: key } = process.env
  if (url) {
    if (!/^https?:\/\//.test(url))
      throw new CliError(`ROSTRUM_URL must start with http:// or https://, and is "${url}".`)
    if (!key) throw new CliError(`ROSTRUM_URL is set, so set ROSTRUM_API_KEY to a key of ${url} too.`)
    return work(createClient(url, key))
  }
  const folder = dataFolder(command)
  const server = await acquireServer(folder)
  try {
    const client = createClient(server.url, adminKeyOf(folder), server.temporary ? server.claim : undefined)
    const result = await work(client)
    // The command has done its work, and must not fail over a reminder.
    const paused = server.temporary ? await pausedWork(client).catch(() => []) : []
    for (const item of paused) notePaused(command, item)
    return result
  } finally {
    await server.release()
  }
}

/** For a command that makes one request. */
export function callApi<Answer>(command: Command, method: string, path: string, body?: unknown): Promise<Answer> {
  return withClient(command, (client) => client.call<Answer>(method, path, body))
}

/** For a command that shows one list. */
export function listAll<Row>(command: Command, path: string): Promise<Row[]> {
  return withClient(command, (client) => client.all<Row>(path))
}
