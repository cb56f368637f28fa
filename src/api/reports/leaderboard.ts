import { z } from 'zod'
import { titleOf } from '../../../reports/components/labels.ts'
import { wordingOf } from '../../../reports/text/index.ts'
import { labelsOf } from '../../evaluations/labels.ts'
import type { EvaluationServices } from '../../evaluations/services.ts'
import { progressOf, resultsSchema, standingsOf } from '../../evaluations/standings.ts'
import { type EvaluationRow, getPlan } from '../../store/evaluations.ts'
import { summarySchema } from '../evaluations/view.ts'

const label = z.string().nullable().describe('Its name in the report, if that is not its id.')

/** It lists its fields, so that a new one of an evaluation is private until it is named here. */
export const sharedLeaderboardSchema = z
  .object({
    ...summarySchema.pick({ id: true, language: true, status: true, suite: true, suiteVersion: true }).shape,
    ...summarySchema.pick({ repetitions: true, progress: true, createdAt: true, finishedAt: true }).shape,
    title: z.string(),
    leaderboard: z.array(resultsSchema.shape.leaderboard.element.extend({ label })),
    ...resultsSchema.pick({ shared: true, tasks: true, race: true }).shape,
  })
  .meta({ id: 'SharedLeaderboard' })

/** The leaderboard for the holder of a link. It has nothing that a summary's page lacks. */
export async function sharedLeaderboard(
  services: EvaluationServices,
  row: EvaluationRow,
): Promise<z.infer<typeof sharedLeaderboardSchema>> {
  const { store } = services
  const { id, language, status, suite, suiteVersion, repetitions, createdAt, finishedAt } = row
  const progress = await progressOf(services, row)
  const { leaderboard, shared, tasks, race } = await standingsOf(store, row, progress.finished)
  const labels = await labelsOf(store, row.models, await getPlan(store, id))
  return {
    ...{ id, language, status, suite, suiteVersion, repetitions, progress },
    title: titleOf(row, suite, wordingOf(language, labels)),
    createdAt: new Date(createdAt).toISOString(),
    finishedAt: finishedAt === null ? null : new Date(finishedAt).toISOString(),
    leaderboard: leaderboard.map((standing) => ({ ...standing, label: labels.get(standing.model) ?? null })),
    ...{ shared, tasks, race },
  }
}
