import type { Command } from 'commander'
import type { JobView } from '../../api/jobs.ts'
import { formatUsd } from '../../core/money.ts'
import { jobPath } from '../api-paths.ts'
import { waitForJob } from '../follow-work.ts'
import { clip, print, table } from '../output.ts'
import { getClient, listAction } from '../session.ts'

function detailOf({ status, progress, error }: JobView): string {
  if (status === 'running' && progress) return `${progress.finished}/${progress.total} ${progress.stage ?? ''}`
  return clip(error ?? '', 80)
}

function jobTable(jobs: JobView[]): string {
  const rows = jobs.map((job) => {
    const started = job.createdAt.slice(0, 16).replace('T', ' ')
    return [job.id, job.kind, started, job.status, formatUsd(job.costUsd ?? null), detailOf(job)]
  })
  return table(['Id', 'Kind', 'Started (UTC)', 'Status', '>Cost', ''], rows)
}

function stopJob(action: 'cancel' | 'abort') {
  return async (id: string): Promise<void> => {
    const client = await getClient()
    await client.call('POST', `${jobPath(id)}/${action}`)
    const job = await waitForJob(client, id)
    print(job, `The ${job.kind} ${id} has ended. ${job.error ?? 'It is done.'}`)
  }
}

export function addJobsCommands(program: Command): void {
  const jobs = program.command('jobs').description('list and stop trainings and syntheses')
  jobs
    .command('list', { isDefault: true })
    .description('list them, newest first, with what each has cost')
    .action(listAction('/v1/jobs', jobTable, 'There are none yet. A training or a synthesis starts one.'))
  jobs.command('cancel <id>').description('stop it once its calls in flight have ended').action(stopJob('cancel'))
  jobs
    .command('abort <id>')
    .description('stop it at once; each call in flight is charged the most that it could cost')
    .action(stopJob('abort'))
}
