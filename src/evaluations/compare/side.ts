// One side of a comparison. It is plain data, so that the server can read it from D1 and the command line from a file.

import { z } from 'zod'
import { isRacing, type Plan } from '../../core/plan.ts'
import type { ScoredEpisode } from '../../scoring/leaderboard.ts'

/** What a comparison must know beyond the episodes. Every line of an export has it, so that a file can stand alone. */
export const provenanceSchema = z.object({
  id: z.string(),
  status: z.string(),
  suite: z.string(),
  suiteVersion: z.string(),
  gradingVersion: z.number().nullable(),
  imported: z.boolean(),
  seed: z.number().nullable(),
  judge: z.string().nullable(),
  user: z.string().nullable(),
  racing: z.literal(true).optional(),
})
export type Provenance = z.infer<typeof provenanceSchema>

export interface Side {
  /** Absent from an export that is empty, or that an earlier release wrote. */
  provenance: Provenance | undefined
  episodes: ScoredEpisode[]
}

export function provenanceOf(
  { id, status, suite, suiteVersion }: Pick<Provenance, 'id' | 'status' | 'suite' | 'suiteVersion'>,
  { gradingVersion, importedFrom, settings, race }: Plan,
): Provenance {
  return {
    id,
    status,
    suite,
    suiteVersion,
    gradingVersion: gradingVersion ?? null,
    imported: importedFrom !== undefined,
    seed: settings.variants ? settings.seed : null,
    judge: settings.judge ?? null,
    user: settings.user ?? null,
    ...(isRacing({ race }) && { racing: true }),
  }
}
