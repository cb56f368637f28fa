import type { Command } from 'commander'
import type { JobView } from '../../api/jobs.ts'
import { endOfJob } from '../follow-job.ts'
import { print } from '../output.ts'
import { withClient } from '../session.ts'

function stop(action: 'cancel' | 'abort', id: string, command: Command): Promise<void> {
  return withClient(command, async (client) => {
    await client.call<JobView>('POST', `/v1/jobs/${encodeURIComponent(id)}/${action}`)
    const job = await endOfJob(client, id)
    print(command, job, `The ${job.kind} ${id} has ended. ${job.error ?? 'It is done.'}`)
  })
}

export function addJobsCommands(program: Command): void {
  const jobs = program.command('jobs').description('stop a training or a synthesis')
  jobs
    .command('cancel <id>')
    .description('stop it once its calls in flight have ended')
    .action((id: string, _flags: object, command: Command) => stop('cancel', id, command))
  jobs
    .command('abort <id>')
    .description('stop it at once; each call in flight is charged the most that it could cost')
    .action((id: string, _flags: object, command: Command) => stop('abort', id, command))
}
