import type { Client } from './client.ts'
import { CliError, print } from './output.ts'
import { notePaused, pausedWork } from './paused-work.ts'
import { adminKeyOf, dataFolder } from './server/folder.ts'
import type { LocalServer } from './server/temporary.ts'
import { acquireServer } from './server/temporary.ts'

/** The data folder's server, once the command has asked for a client of it. */
let server: LocalServer | undefined
let client: Client | undefined

async function connectToServer(): Promise<Client> {
  // Loaded here because undici takes a while, and --help does without it.
  const { createClient } = await import('./client.ts')
  const { ROSTRUM_URL: url, ROSTRUM_API_KEY: key } = process.env
  if (url) {
    if (!/^https?:\/\//.test(url))
      throw new CliError(`ROSTRUM_URL must start with http:// or https://, and is "${url}".`)
    if (!key) throw new CliError(`ROSTRUM_URL is set, so set ROSTRUM_API_KEY to a key of ${url} too.`)
    return createClient(url, key)
  }
  const folder = dataFolder()
  server = await acquireServer(folder)
  return createClient(server.url, adminKeyOf(folder), server.temporary ? server.claim : undefined)
}

/** The command's client: of ROSTRUM_URL, or else of the data folder's server, which it starts if none is running. */
export async function getClient(): Promise<Client> {
  client ??= await connectToServer()
  return client
}

/** Runs the process's one command, and then lets go of the local server that it used. */
export async function runCommand(command: () => Promise<unknown>): Promise<void> {
  try {
    await command()
    // The command has done its work, and must not fail over a reminder.
    const paused = client?.temporary ? await pausedWork(client).catch(() => []) : []
    for (const work of paused) notePaused(work)
  } finally {
    await server?.release()
  }
}

/** For a command that makes one request. */
export async function callApi<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
  return (await getClient()).call(method, path, body)
}

/** The action of a `list` command. `whenEmpty` is shown in place of a table without rows. */
export function listAction<Row>(path: string, describe: (rows: Row[]) => string, whenEmpty = ''): () => Promise<void> {
  return async () => {
    const data = await (await getClient()).all<Row>(path)
    print({ data }, data.length === 0 && whenEmpty ? whenEmpty : describe(data))
  }
}

/** The action of a `remove <id>` command. */
export function removeAction(pathOf: (id: string) => string, remark = ''): (id: string) => Promise<void> {
  return async (id) => {
    await callApi('DELETE', pathOf(id))
    print({ id, removed: true }, `Removed ${id}. ${remark}`.trim())
  }
}
