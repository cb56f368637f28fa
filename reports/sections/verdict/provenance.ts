// The verdict's notes on episodes that were copied, and on models that an extension left out.

import type { Report } from '../../analysis.ts'
import { count, formatInteger, proseList } from '../../components/format.ts'
import { type Html, html } from '../../components/html.ts'
import { modelLabel } from '../../components/labels.ts'

export function reusedEpisodes({ snapshot: { reused } }: Report): Html | null {
  if (!reused?.episodes) return null
  const counts = reused.models
    .filter(({ episodes }) => episodes > 0)
    .map(({ model, episodes }) => html`${formatInteger(episodes)} of ${modelLabel(model)}`)
  return html`<p><strong>Reused: ${count(reused.episodes, 'episode')}.</strong> ${proseList(counts, 5)} came from
    <code>${reused.from}</code>, where the model, task and settings were the same. Each keeps the score, cost and time that it had there.</p>`
}

export function leftOutModels({ snapshot }: Report): Html | null {
  const { leftOut = [], tasks, repetitions } = snapshot
  if (leftOut.length === 0) return null
  const sizeOf = (taskCount: number, runs: number): string =>
    `${count(taskCount, 'task')} × ${count(runs, 'repetition')}`
  const sizes = leftOut.map(
    (entry) => html`${modelLabel(entry.model)} stays at ${sizeOf(entry.tasks, entry.repetitions)}`,
  )
  return html`<p><strong>Left out of the last extension.</strong> ${proseList(sizes, 5)}, of the evaluation’s
    ${sizeOf(tasks.length, repetitions)}.</p>`
}
