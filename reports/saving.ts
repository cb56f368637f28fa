// What a cheaper model or a cascade would have saved on an evaluation's own episodes.

import { seededRandom, shuffled } from '../src/core/random.ts'
import { ChainSearch } from '../src/scoring/savings/chains.ts'
import { chainTrials, choose } from '../src/scoring/savings/choose.ts'
import { DEFAULT_WITHIN } from '../src/scoring/savings/margins.ts'
import { type OutcomeMatrix, type RowPlace, toColumn, toMatrix } from '../src/scoring/savings/outcomes.ts'
import { type Saving, savingOf } from '../src/scoring/savings/saving.ts'
import type { Report } from './analysis.ts'
import type { ReportedEpisode } from './snapshot.ts'

function sharedEpisodes({ episodes, shared }: Report, model: string, task: string): ReportedEpisode[] {
  const own = episodes.get(model)?.get(task) ?? []
  return own.filter((episode) => episode.status !== 'error' && shared.has(episode))
}

/** The ranked models whose costs are known, less routers and cascades, whose members may be among the others. */
export function modelsToChooseFrom(report: Report): string[] {
  const isPriced = (model: string): boolean =>
    report.snapshot.tasks.every(({ id }) => sharedEpisodes(report, model, id).every(({ cost }) => cost !== null))
  return report.contenders
    .map(({ model }) => model)
    .filter((model) => !report.facts.get(model)?.members && isPriced(model))
}

/** A row is a repetition of a task, or of a variant, that all these models have a grade for. */
function matrixOf(report: Report, models: string[]): OutcomeMatrix {
  const { slotOf } = report.shared
  const byModel = models.map((): ReportedEpisode[] => [])
  const rows: RowPlace[] = []
  for (const [task, { id }] of shuffled(report.snapshot.tasks, seededRandom(0)).entries()) {
    const bySlot = models.map((model) => new Map(sharedEpisodes(report, model, id).map((one) => [slotOf(one), one])))
    for (const slot of bySlot[0]?.keys() ?? []) {
      const row = bySlot.flatMap((own) => own.get(slot) ?? [])
      if (row.length < models.length) continue
      for (const [model, episode] of row.entries()) byModel[model]?.push(episode)
      rows.push({ task, cluster: task })
    }
  }
  const columns = byModel.map((episodes) =>
    toColumn(
      episodes.map(({ status, cost, answer, verified, checkCost }) => ({
        passed: status === 'passed',
        cost: cost ?? 0,
        answer,
        verified,
        checkCost,
      })),
    ),
  )
  return toMatrix(models, columns, rows)
}

/** Null while the evaluation runs, and where there is no choice to make. */
export function findSaving(report: Report, models = modelsToChooseFrom(report)): Saving | null {
  if (report.snapshot.status === 'running' || models.length < 2) return null
  const search = new ChainSearch(matrixOf(report, models))
  if (search.best([]).score === 0) return null
  const trials = chainTrials(search, ['agree', 'verify'], DEFAULT_WITHIN)
  return savingOf(search, trials, choose(search, trials, DEFAULT_WITHIN), DEFAULT_WITHIN)
}
