import { z } from 'zod'
import { ApiError } from '../core/errors.ts'
import type { Store } from '../store/store.ts'
import { addSuite } from '../suites/kinds.ts'
import { FILTERS, type Filter, type Synthesis } from './draft.ts'
import { keptTasks, moduleSource } from './module-source.ts'

export const synthesisResultSchema = z
  .object({
    suite: z.string().describe('The id of the suite that was added.'),
    version: z.string(),
    written: z.int().describe('Tasks and harder versions, kept or dropped.'),
    kept: z.int(),
    unproven: z.int().describe('Those of the kept that passed in the sandbox, but that no model has solved.'),
    dropped: z.record(z.enum(FILTERS), z.int()).describe('How many tasks each filter dropped.'),
    drops: z.array(z.object({ task: z.string(), filter: z.enum(FILTERS), reason: z.string() })),
    repairs: z.int().describe('How many replies went back to the author.'),
    stopped: z.string().nullable().describe('Why it ended early, such as a spent budget.'),
    warnings: z.array(z.string()),
  })
  .meta({ id: 'SynthesisResult' })

export type SynthesisResult = z.infer<typeof synthesisResultSchema>

/** Adds the kept tasks as a suite, in the same way as an upload. */
export async function finishSynthesis(store: Store, synthesis: Synthesis, stopped?: string): Promise<SynthesisResult> {
  const { input, draft } = synthesis
  const kept = keptTasks(draft)
  const drops = (draft.tasks ?? []).flatMap(({ id, dropped }) => (dropped ? { task: id, ...dropped } : []))
  const counts = FILTERS.map((filter) => [filter, drops.filter((drop) => drop.filter === filter).length] as const)
  if (kept.length === 0) {
    const tally = counts.map(([filter, count]) => `${filter} ${count}`).join(', ')
    const message = `The filters dropped every task (${tally}). Try a stronger model. The first: ${drops[0]?.reason}`
    throw new ApiError(422, 'synthesis_failed', stopped ?? message)
  }
  const { suite, check } = await addSuite(store, { id: input.id, source: moduleSource(synthesis) })
  return {
    suite: suite.id,
    version: suite.version,
    written: kept.length + drops.length,
    kept: kept.length,
    unproven: kept.filter(({ status }) => status === 'checked').length,
    dropped: Object.fromEntries(counts) as Record<Filter, number>,
    drops,
    repairs: draft.repairs,
    stopped: stopped ?? null,
    warnings: [...draft.warnings, ...(check?.warnings ?? []).map(({ message }) => message)],
  }
}
