import type { Command } from 'commander'
import { jobPath } from '../api-paths.ts'
import { waitForJob } from '../follow-work.ts'
import { print } from '../output.ts'
import { getClient } from '../session.ts'

function stopJob(action: 'cancel' | 'abort') {
  return async (id: string): Promise<void> => {
    const client = await getClient()
    await client.call('POST', `${jobPath(id)}/${action}`)
    const job = await waitForJob(client, id)
    print(job, `The ${job.kind} ${id} has ended. ${job.error ?? 'It is done.'}`)
  }
}

export function addJobsCommands(program: Command): void {
  const jobs = program.command('jobs').description('stop a training or a synthesis')
  jobs.command('cancel <id>').description('stop it once its calls in flight have ended').action(stopJob('cancel'))
  jobs
    .command('abort <id>')
    .description('stop it at once; each call in flight is charged the most that it could cost')
    .action(stopJob('abort'))
}
