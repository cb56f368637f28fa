import type { ModelView } from '../api/models/view.ts'
import { providerOf } from '../models/providers.ts'
import { modelPath } from './api-paths.ts'
import type { Client } from './client.ts'
import { CliError, note } from './output.ts'

export function fetchModelIfExists(client: Client, id: string): Promise<ModelView | undefined> {
  return client.call<ModelView>('GET', modelPath(id)).catch((error: unknown) => {
    if (error instanceof CliError && error.code === 'model_not_found') return undefined
    throw error
  })
}

async function provideKey(client: Client, id: string): Promise<void> {
  const provider = providerOf(id)
  const apiKey = provider?.keyVariable && process.env[provider.keyVariable]?.trim()
  if (!apiKey) return
  const existing = await fetchModelIfExists(client, id)
  if (!existing) {
    await client.call('POST', '/v1/models', { id, apiKey })
    note(`Registered ${id} with the key in ${provider.keyVariable}, which the server stores encrypted.`)
  } else if (existing.hasApiKey && existing.baseUrl === provider.baseUrl) {
    // The key in this command's environment replaces the stored one, which may have been mistyped.
    await client.call('PATCH', modelPath(id), { apiKey }).catch((error: unknown) => {
      if (!(error instanceof CliError && error.code === 'insufficient_scope')) throw error
    })
  }
}

/** Sends the server the keys of `provider/model` ids that are in this command's environment. */
export async function provideKeys(client: Client, ids: (string | undefined)[]): Promise<void> {
  for (const id of new Set(ids)) if (id) await provideKey(client, id)
}
