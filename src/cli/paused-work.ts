import type { WorkView } from '../api/work.ts'
import { formatUsd } from '../core/money.ts'
import type { Client } from './client.ts'
import { note, suggestedCommand } from './output.ts'

/** The evaluations and jobs that have not ended, and that this server is not running. */
export async function pausedWork(client: Client): Promise<WorkView[]> {
  const { data } = await client.call<{ data: WorkView[] }>('GET', '/v1/work')
  return data.filter(({ paused }) => paused)
}

function describe({ id, kind, progress, costUsd, budgetUsd }: WorkView): string {
  const done = progress && `${progress.finished} of ${progress.total} ${kind === 'evaluation' ? 'episodes' : 'steps'}`
  const budget = budgetUsd === null ? 'with no budget' : `of ${formatUsd(budgetUsd)}`
  const cancel = suggestedCommand(`${kind === 'evaluation' ? 'evaluations' : 'jobs'} cancel ${id}`)
  return `${kind} ${id} (${done ? `${done}, ` : ''}${formatUsd(costUsd)} spent ${budget}). To stop it: ${cancel}`
}

export function noteResuming(work: WorkView): void {
  note(`Resuming ${describe(work)}`)
}

export function notePaused(work: WorkView): void {
  note(`Paused until \`${suggestedCommand('serve')}\`: ${describe(work)}`)
}
