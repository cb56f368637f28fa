import type { Diagnosis } from '../../src/core/episode-result.ts'
import { groupBy } from '../../src/core/group-by.ts'
import { isScripted } from '../../src/scoring/leaderboard.ts'
import type { ReportedEpisode, Snapshot, TaskFacts } from '../snapshot.ts'
import { proseList, shorten, spellNumber } from './format.ts'
import { attributes, type Html, html } from './html.ts'
import type { Column } from './table.ts'

/** A model's name in prose or a table. A baseline is always marked as scripted. */
export function modelLabel(id: string): Html {
  return html`<span class="model${id.length <= 26 && ' short'}">${id}</span>${isScripted(id) && html` <span class="tag">scripted</span>`}`
}

export function modelList(rows: readonly { model: string }[], max?: number): Html {
  const labels = rows.map(({ model }) => modelLabel(model))
  return proseList(labels, max)
}

export const MODEL_COLUMN: Column<{ model: string }> = { title: 'Model', cell: ({ model }) => modelLabel(model) }

/** A model's name as short, plain text, for a chart. A long id keeps its end, which is the most specific part. */
export function modelText(id: string, max = 30): string {
  if (isScripted(id)) return `${id.slice('baseline/'.length)} (scripted)`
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

export function titleOf({ name, models }: Pick<Snapshot, 'name' | 'models'>, suite: string): string {
  const noun = models.every(isScripted) ? 'scripted baseline' : 'model'
  const several = `${spellNumber(models.length)} ${noun}s`
  return name || `${models.length === 1 ? modelText(models[0] ?? '', 200) : several} on ${suite}`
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

/** Which of a model's episodes on a task this is. */
export function attemptText({ variant, repetition }: ReportedEpisode): string {
  return variant === null ? `run ${repetition}` : `variant ${variant}, run ${repetition}`
}

export const GLYPHS: Record<ReportedEpisode['status'], string> = { passed: '✓', failed: '✕', error: '!' }

export const DIAGNOSIS_LABELS: Record<Diagnosis['kind'], { name: string; meaning: string }> = {
  wrong_choice: { name: 'wrong choice', meaning: 'It took the right kind of action, on the wrong thing.' },
  missing_step: { name: 'missing step', meaning: 'It left out something that the task needs.' },
  unwanted_action: { name: 'unwanted action', meaning: 'It did something that was not asked for, or did it twice.' },
  wrong_detail: {
    name: 'wrong detail',
    meaning: 'It chose the right thing, and got a date, a name or a number wrong.',
  },
  fact_not_told: { name: 'fact not told', meaning: 'No reply held a fact that the user needed.' },
  wrong_answer: { name: 'wrong answer', meaning: 'Its answer was not the expected one.' },
  test_failed: {
    name: 'test not passed',
    meaning: 'The program exited with 1, as a test runner does when a test fails.',
  },
  timeout: { name: 'timeout', meaning: 'The program ran out of time.' },
  turn_limit: { name: 'turn limit', meaning: 'It ran out of turns.' },
  cost_limit: { name: 'cost limit', meaning: 'It reached the most that an episode may cost.' },
  cut_off_reply: { name: 'cut-off reply', meaning: 'A reply hit the output cap. A higher cap may change the score.' },
  bad_tool_calls: { name: 'bad tool calls', meaning: 'Its calls were refused, and it never recovered.' },
  error: { name: 'error', meaning: 'A fault outside the model, which counts in no score.' },
}
