import { setTimeout as sleep } from 'node:timers/promises'
import type { JobView } from '../api/jobs.ts'
import { cancellable } from './cancellable.ts'
import type { Client } from './client.ts'
import { CliError } from './output.ts'

/** Follows a job to its end. Ctrl-C cancels it, and a failure throws. */
export function followJob(client: Client, id: string, onProgress: (job: JobView) => void): Promise<JobView> {
  return cancellable(
    () => client.call('POST', `/v1/jobs/${id}/cancel`),
    async () => {
      for (;;) {
        const job = await client.call<JobView>('GET', `/v1/jobs/${id}`)
        if (job.status === 'failed') throw new CliError(job.error ?? 'The job failed.')
        if (job.status === 'done') return job
        onProgress(job)
        await sleep(250)
      }
    },
  )
}
