import { groupBy } from '../../src/core/group-by.ts'
import { isScripted } from '../../src/scoring/leaderboard.ts'
import type { ReportedEpisode, Snapshot, TaskFacts } from '../snapshot.ts'
import { ENGLISH, type Wording } from '../text/index.ts'
import { shorten } from './format.ts'
import { attributes, type Html, html } from './html.ts'
import type { Column } from './table.ts'

/** What a report calls a model, as plain text: its label, or else its id. */
export function nameOf({ labels }: Wording, id: string): string {
  return labels.get(id) ?? id
}

/** A model's name in prose or a table. A baseline is always marked as scripted. */
export function modelName(wording: Wording, id: string): Html {
  const name = nameOf(wording, id)
  const tag = isScripted(id) && html` <span class="tag">${wording.text.terms.scripted}</span>`
  return html`<span class="model${name.length <= 26 && ' short'}">${name}</span>${tag}`
}

export function modelNames(wording: Wording, models: readonly (string | { model: string })[], max?: number): Html {
  const names = models.map((model) => modelName(wording, typeof model === 'string' ? model : model.model))
  return wording.format.list(names, max)
}

export function modelColumn(wording: Wording): Column<{ model: string }> {
  return { title: wording.text.terms.model, cell: ({ model }) => modelName(wording, model) }
}

/** For a page that is in English and goes by ids. */
export function modelLabel(id: string): Html {
  return modelName(ENGLISH, id)
}

export function modelList(rows: readonly { model: string }[], max?: number): Html {
  return modelNames(ENGLISH, rows, max)
}

export const MODEL_COLUMN = modelColumn(ENGLISH)

/** A model's name as short, plain text, for a chart. A long id keeps its end, which is the most specific part. */
export function modelText(id: string, max = 30, { labels, text }: Wording = ENGLISH): string {
  const label = labels.get(id)
  if (label !== undefined) return taskText(label, max)
  if (isScripted(id)) return `${id.slice('baseline/'.length)} (${text.terms.scripted})`
  const last = id.slice(id.lastIndexOf('/'))
  if (id.length <= max) return id
  return `…${(last.startsWith('/') && last.length < max ? last : id.slice(1 - max)).toWellFormed()}`
}

/** Names for a crowded chart: without the provider, unless two would then be the same. */
export function shortNames(ids: string[]): Map<string, string> {
  const byEnding = groupBy(ids, (id) => id.slice(id.lastIndexOf('/') + 1))
  const entries = [...byEnding].flatMap(([ending, same]) =>
    same.map((id): [string, string] => [id, same.length === 1 && ending && !isScripted(id) ? ending : id]),
  )
  return new Map(entries)
}

export function titleOf({ name, models }: Pick<Snapshot, 'name' | 'models'>, suite: string, wording = ENGLISH): string {
  const { page } = wording.text
  if (name) return name
  if (models.length === 1) return page.titleOfOne(modelText(models[0] ?? '', 200, wording), suite)
  return (models.every(isScripted) ? page.titleOfBaselines : page.titleOfModels)(models.length, suite)
}

/** Long ids of one suite tend to begin alike, so the middle is cut. */
export function taskText(id: string, max: number): string {
  const half = Math.floor(max / 2)
  return id.length > max ? `${id.slice(0, half - 1)}…${id.slice(-half)}`.toWellFormed() : id
}

export function taskLabel({ id, name }: TaskFacts, max = 80): Html {
  const tip = attributes({ title: id.length > max && id })
  const named = name && name !== id && html` <span class="quiet">${shorten(name, 80)}</span>`
  return html`<span class="task"${tip}>${taskText(id, max)}</span>${named}`
}

export const attemptText = ENGLISH.text.terms.attempt

export const GLYPHS: Record<ReportedEpisode['status'], string> = { passed: '✓', failed: '✕', error: '!' }

export const DIAGNOSIS_LABELS = ENGLISH.text.diagnoses.kinds
