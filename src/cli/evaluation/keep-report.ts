import type { Command } from 'commander'
import type { EvaluationView } from '../../api/evaluations/view.ts'
import type { Client } from '../client.ts'
import { note, PROGRAM } from '../output.ts'
import { writeReport } from './write-report.ts'

/** Writes the offline report if it is asked for, or if the server that has the link ends with this command. */
export async function keepReport(
  client: Client,
  { id, reportUrl }: EvaluationView,
  out: string | undefined,
  command: Command,
): Promise<void> {
  const file = out ?? (client.temporary ? `rostrum-${id}.html` : undefined)
  if (!file) return
  await writeReport(client, id, file)
  note(`Offline report: ${file}`)
  const { data } = command.optsWithGlobals()
  if (client.temporary && reportUrl)
    note(`The link works while a server runs: ${PROGRAM} serve${data ? ` --data ${data}` : ''}`)
}
