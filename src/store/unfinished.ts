import type { Store } from './store.ts'

export interface UnfinishedRow {
  id: string
  /** `evaluation`, or a job's kind. */
  kind: string
}

const UNFINISHED = `select id, 'evaluation' as kind from evaluations where status = 'running'
  union all select id, kind from jobs where status = 'running' order by id`

/** The evaluations and jobs that have not ended. */
export async function listUnfinished({ d1 }: Store): Promise<UnfinishedRow[]> {
  return (await d1.prepare(UNFINISHED).all<UnfinishedRow>()).results
}
