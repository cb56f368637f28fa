import { setTimeout as sleep } from 'node:timers/promises'
import type { JobView } from '../api/jobs.ts'
import { cancellable } from './cancellable.ts'
import type { Client } from './client.ts'
import { CliError } from './output.ts'

const POLL_MS = 250

const pathOf = (id: string): string => `/v1/jobs/${encodeURIComponent(id)}`

/** The job, once it is done or has failed. */
export async function endOfJob(client: Client, id: string, onProgress?: (job: JobView) => void): Promise<JobView> {
  for (;;) {
    const job = await client.call<JobView>('GET', pathOf(id))
    if (job.status !== 'running') return job
    onProgress?.(job)
    await sleep(POLL_MS)
  }
}

/** Follows this command's job to its end. Ctrl-C cancels it, and a failure throws. */
export async function followJob(client: Client, id: string, onProgress: (job: JobView) => void): Promise<JobView> {
  client.claim(id)
  const job = await cancellable(
    client,
    async () => pathOf(id),
    () => endOfJob(client, id, onProgress),
  )
  if (job.status === 'failed') throw new CliError(job.error ?? 'The job failed.')
  return job
}
