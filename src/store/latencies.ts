import type { Store } from './store.ts'

const RECENT_CALLS = 50

const MEAN_LATENCY = `select avg(latencyMs) as mean from (
  select latencyMs from calls where model = ? and status = 'ok' order by id desc limit ${RECENT_CALLS})`

/** The mean time of a model's or a tool's latest calls, or null if it has made none. */
export function recentLatencyMs({ d1 }: Store, id: string): Promise<number | null> {
  return d1.prepare(MEAN_LATENCY).bind(id).first<number | null>('mean')
}
