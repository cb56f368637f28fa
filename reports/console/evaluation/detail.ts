import { formatUsd } from '../../../src/core/money.ts'
import { count, formatInteger } from '../../components/format.ts'
import { type Content, type Html, html, join } from '../../components/html.ts'
import { commandBlock, note } from '../../components/prose.ts'
import { caution, definitionList } from '../../components/table.ts'
import type { EvaluationView } from '../api-types.ts'
import { badge, link, linkButton, moment, progressBar, section, statistics, withCode } from '../parts.ts'
import { COMPARE, pathOf, withQuery } from '../paths.ts'
import type { ConsolePage, Viewer } from '../viewer.ts'
import { resultsSection } from './leaderboard.ts'
import { describeSharing, evaluationTitle, mayChange } from './parts.ts'

const DOWNLOADS = { html: 'HTML', markdown: 'Markdown', csv: 'CSV', jsonl: 'JSON Lines' }

function figures({ id, progress, costUsd, budgetUsd, unknownCalls }: EvaluationView): Html {
  const episodes = pathOf('evaluations', id, 'episodes')
  const budget = budgetUsd === null ? 'no budget' : `of a budget of ${formatUsd(budgetUsd)}`
  const { finished, total, errors } = progress
  return statistics([
    [
      'Cost',
      formatUsd(costUsd),
      unknownCalls > 0 ? `leaves out ${count(unknownCalls, 'call')} of unknown cost` : budget,
    ],
    ['Episodes', `${formatInteger(finished)} of ${formatInteger(total)}`, finished > 0 && link('Read them', episodes)],
    ['Errors', formatInteger(errors), errors > 0 && link('See why', withQuery(episodes, { status: 'error' }))],
  ])
}

function reportSection(evaluation: EvaluationView, isChangeable: boolean): Html {
  const { id, reportUrl } = evaluation
  const { label, hint } = describeSharing(evaluation)
  const downloads = Object.entries(DOWNLOADS).map(([format, name]) =>
    link(name, withQuery(pathOf('evaluations', id, 'download'), { format })),
  )
  const changes = html`<div class="buttons">${linkButton('Share', pathOf('evaluations', id, 'share'))}${reportUrl && linkButton('Replace the link', pathOf('evaluations', id, 'new-link'))}</div>`
  return section('Report', [
    html`<p><strong>${label}.</strong> ${hint}</p>`,
    reportUrl && commandBlock(reportUrl),
    isChangeable && changes,
    note(html`Download: ${join(downloads, ' · ')}`),
  ])
}

function detailsSection(evaluation: EvaluationView, isChangeable: boolean): Html {
  const { id, suite, suiteVersion, tasks, repetitions, finishedAt, importedFrom, notes } = evaluation
  const facts = definitionList([
    ['Suite', html`${suite} <span class="quiet">version ${suiteVersion}</span>`],
    ['Size', `${count(tasks.length, 'task')}, ${count(repetitions, 'repetition')}`],
    ['Imported from', importedFrom],
    ['Ended', finishedAt && moment(finishedAt)],
    ['Notes', notes && html`<span class="reason">${notes}</span>`],
    ['Id', html`<code>${id}</code>`],
  ])
  const changes = html`<div class="buttons">${linkButton('Edit name and notes', pathOf('evaluations', id, 'edit'))}${linkButton('Delete', pathOf('evaluations', id, 'delete'))}</div>`
  return section('Details', [facts, isChangeable && changes])
}

function stateOf({ status, reason, progress, runsProgram }: EvaluationView): Content {
  if (status !== 'running') return reason && caution(withCode(reason))
  return [
    html`<p class="wide-progress">${progressBar(progress, 'episodes')}</p>`,
    runsProgram && note(html`Its episodes run only while <code>rostrum eval --run</code> does.`),
  ]
}

export function renderEvaluation(viewer: Viewer, evaluation: EvaluationView): ConsolePage {
  const { id, status, suite, createdAt, reportUrl, importedFrom, runsProgram } = evaluation
  const isChangeable = mayChange(viewer, evaluation)
  const isRunning = status === 'running'
  // A program's episodes need its runner, which only the command line has.
  const isExtensible = isChangeable && !importedFrom && !runsProgram
  return {
    section: 'evaluations',
    title: evaluationTitle(evaluation),
    lead: html`${badge(status)} ${suite} · ${moment(createdAt)}`,
    isLive: isRunning,
    actions: [
      isChangeable && isRunning && linkButton('Cancel', pathOf('evaluations', id, 'cancel')),
      isExtensible && linkButton('Extend', pathOf('evaluations', id, 'extend')),
      linkButton('Compare', withQuery(COMPARE, { head: id })),
      reportUrl && linkButton('Open the report', reportUrl, 'primary'),
    ],
    body: [
      stateOf(evaluation),
      figures(evaluation),
      resultsSection(evaluation),
      reportSection(evaluation, isChangeable),
      detailsSection(evaluation, isChangeable),
    ],
  }
}
