// An evaluation's episodes, which a key can read here even where the report has no link or shows no transcripts.

import { formatUsd } from '../../../src/core/money.ts'
import { capitalise, duration, formatInteger, shorten } from '../../components/format.ts'
import { type Html, html } from '../../components/html.ts'
import { taskText } from '../../components/labels.ts'
import { caution, disclosure, numberColumn } from '../../components/table.ts'
import { formatJson } from '../../pages/transcript/json.ts'
import { ENGLISH } from '../../text/index.ts'
import type { EpisodeDetail, EpisodeView, EvaluationView, Page } from '../api-types.ts'
import { anyOf, selectField, textField } from '../fields.ts'
import { type Form, filterForm } from '../form.ts'
import {
  badge,
  emptyState,
  isFiltered,
  link,
  noMatches,
  pager,
  recordTable,
  section,
  statistics,
  titled,
} from '../parts.ts'
import { pathOf } from '../paths.ts'
import { callsSection, conversationOf } from '../transcript.ts'
import type { ConsolePage } from '../viewer.ts'
import { under } from './parts.ts'

function attemptOf({ model, variant, repetition }: EpisodeView): string {
  return [model, variant !== null && `variant ${variant}`, `run ${repetition}`].filter(Boolean).join(' · ')
}

function diagnosisOf({ diagnosis }: EpisodeView): string {
  return diagnosis ? `${capitalise(ENGLISH.text.diagnoses.kinds[diagnosis.kind].name)}: ${diagnosis.text}` : ''
}

export function renderEpisodeList(
  evaluation: EvaluationView,
  { data, next }: Page<EpisodeView>,
  form: Form,
): ConsolePage {
  const path = pathOf('evaluations', evaluation.id, 'episodes')
  const filters = filterForm(form, [
    selectField(form, { name: 'model', label: 'Model' }, anyOf('All models', evaluation.models)),
    textField(form, { name: 'task', label: 'Task id', type: 'search', maxLength: 1000 }),
    selectField(form, { name: 'status', label: 'Status' }, anyOf('Any', ['passed', 'failed', 'error'])),
  ])
  const nameCell = (episode: EpisodeView): Html =>
    titled(link(taskText(episode.task, 60), pathOf('episodes', episode.id)), attemptOf(episode))
  const table = recordTable('Episodes', data, [
    { title: 'Task', cell: nameCell },
    { title: 'Status', kind: 'text', cell: ({ status }) => badge(status) },
    { title: 'Why', kind: 'text', cell: (episode) => shorten(diagnosisOf(episode), 200) },
    numberColumn('Cost', ({ costUsd }) => costUsd, formatUsd),
  ])
  const nothing = isFiltered(form.values)
    ? noMatches('episodes', path)
    : emptyState('No episode has finished', 'Each one is listed here as it ends.')
  return {
    ...under(evaluation, 'Episodes'),
    body: [filters, data.length > 0 ? table : nothing, pager(path, form.values, next)],
  }
}

export function renderEpisode(episode: EpisodeDetail): ConsolePage {
  const { id, task, status, turns, costUsd, latencyMs, diagnosis, calls, output, expected, actual } = episode
  // An episode's id starts with its evaluation's, unless a trainer drove it.
  const evaluation = id.match(/^ev_[^-]+/)?.[0]
  const states = Object.entries({ 'The expected state': expected, 'The actual state': actual })
    .filter(([, state]) => state !== null && state !== undefined)
    .map(([title, state]) => disclosure(title, html`<pre>${formatJson(state, 100)}</pre>`))
  return {
    section: 'evaluations',
    title: `Task ${taskText(task, 80)}`,
    parent: evaluation ? { title: 'Episodes', href: pathOf('evaluations', evaluation, 'episodes') } : undefined,
    lead: html`${badge(status)} ${attemptOf(episode)}`,
    body: [
      diagnosis && caution(diagnosisOf(episode)),
      statistics([
        ['Cost', formatUsd(costUsd)],
        ['Turns', formatInteger(turns)],
        ['Time in calls', duration(latencyMs)],
      ]),
      episode.messages.length > 0 && section('Transcript', conversationOf(episode)),
      output && section('The program’s output', html`<pre>${output}</pre>`),
      states.length > 0 && section('Grading', states),
      callsSection(calls),
    ],
  }
}
