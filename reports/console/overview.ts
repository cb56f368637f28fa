// The first page: what needs attention, what is running, what it has cost, and the latest reports.

import { capitalise, formatInteger } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { note } from '../components/prose.ts'
import {
  type EvaluationSummary,
  isTrial,
  type KeyView,
  type ModelView,
  type UsageView,
  type WorkView,
} from './api-types.ts'
import { evaluationTable, noEvaluations } from './evaluation/list.ts'
import { evaluationLink } from './evaluation/parts.ts'
import { budgetPeriodText } from './key-names.ts'
import { costAgainst, link, linkButton, progressBar, recordTable, section, statistics, titled } from './parts.ts'
import { newPath, pathOf } from './paths.ts'
import { PERIOD_TITLES, type Period } from './period.ts'
import { dayChart, formatTotal, NEARLY_SPENT, shareSpent } from './spend-charts.ts'
import { trialTable } from './trial.ts'
import type { ConsolePage, Viewer } from './viewer.ts'

const LATEST_SHOWN = 5

interface Overview {
  evaluations: EvaluationSummary[]
  models: ModelView[]
  work: WorkView[]
  period: Period
  /** Undefined for a viewer who may not read the ledger. */
  days: UsageView[] | undefined
  keys: KeyView[]
}

function attention({ evaluations, models, keys }: Overview): Content {
  const spentKeys = keys.filter(
    ({ spentUsd, budgetUsd }) => typeof budgetUsd === 'number' && shareSpent(spentUsd, budgetUsd) >= NEARLY_SPENT,
  )
  const stopped = evaluations.slice(0, LATEST_SHOWN).filter(({ status }) => status === 'stopped')
  const items = [
    ...spentKeys.map(
      (key) =>
        html`The key ${link(key.name, pathOf('keys', key.id))} has spent ${costAgainst(key.spentUsd, key.budgetUsd)} ${budgetPeriodText(key)}.`,
    ),
    ...stopped.map(
      (evaluation) => html`The evaluation ${evaluationLink(evaluation)} stopped because a budget ran out.`,
    ),
    ...models
      .filter(({ online }) => online === false)
      .map(({ id }) => html`The device ${link(id, pathOf('models', id))} is offline.`),
  ]
  return (
    items.length > 0 &&
    html`<ul class="caution attention" aria-label="Needs attention">${items.map((item) => html`<li>${item}</li>`)}</ul>`
  )
}

function runningSection({ work, evaluations }: Overview): Content {
  function nameCell({ id, kind, paused }: WorkView): Html {
    const evaluation = evaluations.find((known) => known.id === id)
    const name = evaluation
      ? evaluationLink(evaluation)
      : link(id, pathOf(kind === 'evaluation' ? 'evaluations' : 'jobs', id))
    return titled(name, `${capitalise(kind)}${paused ? ', paused' : ''}`)
  }
  const table = recordTable('Running now', work, [
    { title: 'Work', cell: nameCell },
    {
      title: 'Progress',
      kind: 'text',
      cell: ({ progress, kind }) =>
        progress ? progressBar(progress, kind === 'evaluation' ? 'episodes' : 'steps') : 'Starting',
    },
    {
      title: 'Cost',
      cell: ({ costUsd, budgetUsd }) => costAgainst(costUsd, budgetUsd),
      sort: ({ costUsd }) => costUsd,
    },
  ])
  return work.length > 0 && section('Running now', table)
}

function figures({ days, period, work, models }: Overview): Content {
  if (!days) return null
  const devices = models.filter(({ online }) => online !== undefined)
  return statistics([
    ['Spent today', formatTotal(days.filter(({ group }) => group === period.days.at(-1)))],
    [
      PERIOD_TITLES[period.name],
      formatTotal(days),
      days.some(({ unknownCalls }) => unknownCalls > 0) && 'and calls of unknown cost',
    ],
    ['Running', formatInteger(work.length)],
    devices.length > 0 && ['Devices online', `${devices.filter(({ online }) => online).length} of ${devices.length}`],
  ])
}

function nextStep({ abilities }: Viewer, { models, days }: Overview): Content {
  if (!abilities.has('changeModels') || models.some(({ scripted }) => !scripted) || days?.length) return null
  return section('Next: a real model', [
    html`<p>Baselines are scripts, which show how a report works. To find the cheapest model for a job, add the models that you would consider, and evaluate them.</p>`,
    html`<div class="buttons">${linkButton('Add an endpoint', newPath('endpoint'))}${linkButton('Add a device', newPath('device'))}</div>`,
  ])
}

export function renderOverview(viewer: Viewer, overview: Overview): ConsolePage {
  const { evaluations, models, work, period, days = [] } = overview
  const trials = models.filter(isTrial)
  const latest = evaluations.filter(({ id }) => !work.some((running) => running.id === id)).slice(0, LATEST_SHOWN)
  const chart =
    days.length > 0 &&
    dayChart({ period, rows: days }, html`By day, in UTC. ${link('See it by model and by key', pathOf('spend'))}.`)
  return {
    section: 'overview',
    title: 'Overview',
    actions:
      evaluations.length > 0 &&
      viewer.abilities.has('evaluate') &&
      linkButton('New evaluation', newPath('evaluation'), 'primary'),
    isLive: work.some(({ paused }) => !paused) || latest.some(({ status }) => status === 'running'),
    body: [
      figures(overview),
      attention(overview),
      runningSection(overview),
      latest.length > 0 &&
        section('Latest evaluations', [evaluationTable(latest), note(link('All evaluations', pathOf('evaluations')))]),
      evaluations.length === 0 ? noEvaluations(viewer) : nextStep(viewer, overview),
      trials.length > 0 && section('Trials', trialTable(trials)),
      chart && section('Spend', chart),
    ],
  }
}
