import type { Command } from 'commander'
import type { Client } from './client.ts'
import { CliError, print } from './output.ts'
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

type Action<Args extends unknown[]> = (...args: [...Args, flags: object, command: Command]) => Promise<void>

/** The action of a `list` command. `whenEmpty` is shown in place of a table without rows. */
export function listAction<Row>(path: string, describe: (rows: Row[]) => string, whenEmpty?: string): Action<[]> {
  return async (_flags, command) => {
    const data = await withClient(command, (client) => client.all<Row>(path))
    print(command, { data }, data.length === 0 && whenEmpty ? whenEmpty : describe(data))
  }
}

/** The action of a `remove <id>` command. */
export function removeAction(pathOf: (id: string) => string, remark = ''): Action<[id: string]> {
  return async (id, _flags, command) => {
    await callApi(command, 'DELETE', pathOf(id))
    print(command, { id, removed: true }, `Removed ${id}. ${remark}`.trim())
  }
}
