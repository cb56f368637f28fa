import type { Command } from 'commander'
import { jobPath } from '../api-paths.ts'
import { waitForJob } from '../follow-work.ts'
import { print } from '../output.ts'
import { withClient } from '../session.ts'

function stopJob(action: 'cancel' | 'abort') {
  return (id: string, _flags: object, command: Command): Promise<void> =>
    withClient(command, async (client) => {
      await client.call('POST', `${jobPath(id)}/${action}`)
      const job = await waitForJob(client, id)
      print(command, job, `The ${job.kind} ${id} has ended. ${job.error ?? 'It is done.'}`)
    })
}

export function addJobsCommands(program: Command): void {
  const jobs = program.command('jobs').description('stop a training or a synthesis')
  jobs.command('cancel <id>').description('stop it once its calls in flight have ended').action(stopJob('cancel'))
  jobs
    .command('abort <id>')
    .description('stop it at once; each call in flight is charged the most that it could cost')
    .action(stopJob('abort'))
}
