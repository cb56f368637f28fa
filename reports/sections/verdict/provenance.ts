// The verdict's notes on episodes that were copied, and on models that an extension left out.

import type { Report } from '../../analysis.ts'
import type { Html } from '../../components/html.ts'
import { modelName } from '../../components/labels.ts'
import { code, paragraph } from '../../components/prose.ts'

export function reusedEpisodes(report: Report): Html | null {
  const { reused } = report.snapshot
  if (!reused?.episodes) return null
  const models = reused.models
    .filter(({ episodes }) => episodes > 0)
    .map(({ model, episodes }) => ({ name: modelName(report, model), episodes }))
  return paragraph(report.text.caveats.reused(reused.episodes, models, code(reused.from)))
}

export function leftOutModels(report: Report): Html | null {
  const { leftOut = [], tasks, repetitions } = report.snapshot
  if (leftOut.length === 0) return null
  const models = leftOut.map((entry) => ({ ...entry, name: modelName(report, entry.model) }))
  return paragraph(report.text.caveats.leftOut(models, { tasks: tasks.length, repetitions }))
}
