import { NOTHING } from '../../../src/core/rates.ts'
import { count } from '../../components/format.ts'
import { type Content, type Html, html } from '../../components/html.ts'
import { note } from '../../components/prose.ts'
import type { EvaluationSummary, Page } from '../api-types.ts'
import { anyOf, selectField, textField } from '../fields.ts'
import { type Form, filterForm } from '../form.ts'
import {
  badge,
  costAgainst,
  emptyState,
  isFiltered,
  linkButton,
  moment,
  noMatches,
  pager,
  progressBar,
  recordTable,
  titled,
} from '../parts.ts'
import { COMPARE, newPath, pathOf } from '../paths.ts'
import type { ConsolePage, Viewer } from '../viewer.ts'
import { evaluationLink, evaluationTitle } from './parts.ts'

function statusCell({ status, progress }: EvaluationSummary): Content {
  if (status === 'running') return progressBar(progress, 'episodes')
  return html`${badge(status)} ${progress.errors > 0 && html`<span class="quiet">${count(progress.errors, 'error')}</span>`}`
}

function reportCell(evaluation: EvaluationSummary): Content {
  const { reportUrl } = evaluation
  return reportUrl
    ? html`<a href="${reportUrl}" aria-label="Open the report of ${evaluationTitle(evaluation)}">Open</a>`
    : NOTHING
}

export function evaluationTable(evaluations: EvaluationSummary[]): Html {
  function nameCell(evaluation: EvaluationSummary): Html {
    const { suite, models, createdAt } = evaluation
    return titled(evaluationLink(evaluation), html`${suite} · ${count(models.length, 'model')} · ${moment(createdAt)}`)
  }
  return recordTable('Evaluations', evaluations, [
    { title: 'Evaluation', cell: nameCell },
    { title: 'Status', kind: 'text', cell: statusCell },
    {
      title: 'Cost',
      cell: ({ costUsd, budgetUsd }) => costAgainst(costUsd, budgetUsd),
      sort: ({ costUsd }) => costUsd,
    },
    { title: 'Report', cell: reportCell },
  ])
}

export function noEvaluations({ abilities }: Viewer): Html {
  return emptyState(
    'No evaluations yet',
    'An evaluation runs models on a suite of tasks, and reports their scores and costs. Try one with the scripted baselines, which cost nothing.',
    abilities.has('evaluate')
      ? linkButton('New evaluation', newPath('evaluation'), 'primary')
      : note('Starting one takes a key with the evaluate scope.'),
  )
}

export function renderEvaluationList(viewer: Viewer, { data, next }: Page<EvaluationSummary>, form: Form): ConsolePage {
  const path = pathOf('evaluations')
  const page = { section: 'evaluations', title: 'Evaluations' } as const
  if (data.length === 0 && !isFiltered(form.values)) return { ...page, body: noEvaluations(viewer) }
  const filters = filterForm(form, [
    textField(form, { name: 'q', label: 'Name, suite or model', type: 'search' }),
    selectField(form, { name: 'status', label: 'Status' }, anyOf('Any', ['running', 'done', 'stopped', 'cancelled'])),
  ])
  const nothing =
    next === null ? noMatches('evaluations', path) : note('None of these match. The next page searches older ones.')
  return {
    ...page,
    actions: [
      linkButton('Compare two', COMPARE),
      viewer.abilities.has('evaluate') && linkButton('New evaluation', newPath('evaluation'), 'primary'),
    ],
    isLive: data.some(({ status }) => status === 'running'),
    body: [filters, data.length > 0 ? evaluationTable(data) : nothing, pager(path, form.values, next)],
  }
}
