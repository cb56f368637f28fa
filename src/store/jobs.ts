import { and, desc, eq, lt } from 'drizzle-orm'
import { jobs } from './schema.ts'
import { fetchPage, type Page, type PageRequest, type Store } from './store.ts'

export type JobRow = typeof jobs.$inferSelect

export async function insertJob({ db }: Store, id: string, kind: string): Promise<void> {
  await db.insert(jobs).values({ id, kind, status: 'running', createdAt: Date.now() }).onConflictDoNothing()
}

export function getJob({ db }: Store, id: string): Promise<JobRow | undefined> {
  return db.select().from(jobs).where(eq(jobs.id, id)).get()
}

/** Newest first. */
export function listJobs(
  { db }: Store,
  status: JobRow['status'] | undefined,
  page: PageRequest,
): Promise<Page<JobRow>> {
  const wanted = and(status && eq(jobs.status, status), page.after ? lt(jobs.id, page.after) : undefined)
  return fetchPage(db.select().from(jobs).where(wanted).orderBy(desc(jobs.id)), page.limit, ({ id }) => id)
}

export async function updateJob({ db }: Store, id: string, change: Partial<JobRow>): Promise<void> {
  await db.update(jobs).set(change).where(eq(jobs.id, id))
}

/** Its `kind` is `evaluation`, or a job's kind. */
export type UnfinishedRow = Pick<JobRow, 'id' | 'kind'>

const UNFINISHED = `select id, 'evaluation' as kind from evaluations where status = 'running'
  union all select id, kind from jobs where status = 'running' order by id`

/** The evaluations and jobs that have not ended. */
export async function listUnfinished({ d1 }: Store): Promise<UnfinishedRow[]> {
  return (await d1.prepare(UNFINISHED).all<UnfinishedRow>()).results
}
