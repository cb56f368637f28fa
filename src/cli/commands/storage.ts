import type { Command } from 'commander'
import type { StorageView } from '../../api/storage.ts'
import type { Client } from '../client.ts'
import { note, print } from '../output.ts'
import { callApi } from '../session.ts'

const megabytes = (bytes: number): string => `${(bytes / 1e6).toLocaleString('en-US', { maximumFractionDigits: 1 })} MB`

/** For commands that people run anyway, since few read a deployment's log. It never makes one of them fail. */
export async function noteIfFilling(client: Client): Promise<void> {
  const storage = await client.call<StorageView>('GET', '/v1/storage').catch(() => undefined)
  if (storage?.warning) note(storage.warning)
}

export function addStorageCommand(program: Command): void {
  program
    .command('storage')
    .description("show the database's size")
    .action(async () => {
      const storage = await callApi<StorageView>('GET', '/v1/storage')
      const { databaseBytes, limitBytes, warning } = storage
      const limit = limitBytes === null ? '' : ` of its ${megabytes(limitBytes)}`
      print(storage, warning ?? `The database holds ${megabytes(databaseBytes)}${limit}.`)
    })
}
