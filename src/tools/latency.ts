import type { Host } from '../models/model.ts'
import { recentLatencyMs } from '../store/calls.ts'

const measured = new WeakMap<Host, Map<string, number | null>>()

/** Read once for each request or episode: a figure that moved between turns would invalidate the provider's prompt cache. */
export async function latencyOf(host: Host, id: string): Promise<number | null> {
  const known = measured.get(host) ?? new Map<string, number | null>()
  measured.set(host, known)
  if (!known.has(id)) known.set(id, await recentLatencyMs(host.store, id))
  return known.get(id) ?? null
}

export function describeLatency(latencyMs: number | null): string {
  if (latencyMs === null) return 'not measured yet'
  return latencyMs < 100 ? 'under 0.1 s' : `${Number((latencyMs / 1000).toPrecision(2))} s`
}
