import { formatUsd } from '../../src/core/money.ts'
import { NOTHING } from '../../src/core/rates.ts'
import { describeMargin } from '../../src/scoring/race/wording.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { capitalise, count, formatInteger, percent } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { note } from '../components/prose.ts'
import { numberColumn } from '../components/table.ts'
import type { TrialModel } from './api-types.ts'
import { liveEpisodeExample } from './live-episodes.ts'
import { badge, emptyState, link, linkButton, moment, recordTable, section, statistics, titled } from './parts.ts'
import { newPath, pathOf, withQuery } from './paths.ts'
import type { ConsolePage, Viewer } from './viewer.ts'

const episodesOf = ({ trial }: TrialModel): number => sum(trial.arms.map(({ episodes }) => episodes))

const savedText = (model: TrialModel): string =>
  model.trial.savedUsd === null ? NOTHING : signedUsd(model.trial.savedUsd)

/** A candidate may cost more than its control. */
const signedUsd = (usd: number): string => `${usd < 0 ? '−' : ''}${formatUsd(Math.abs(usd))}`

export function trialTable(trials: TrialModel[]): Html {
  return recordTable('Trials', trials, [
    {
      title: 'Trial',
      cell: ({ id, control, candidate }) => titled(link(id, pathOf('trials', id)), `${candidate} against ${control}`),
    },
    { title: 'Status', kind: 'text', cell: ({ trial }) => badge(trial.status) },
    { title: 'Verdict', kind: 'text', cell: ({ trial }) => badge(trial.verdict) },
    numberColumn('Share', ({ share }) => share, percent, 'Of new episodes, to the candidate'),
    numberColumn('Episodes', episodesOf, formatInteger),
    { title: 'Saved', cell: savedText, sort: ({ trial }) => trial.savedUsd },
  ])
}

export function renderTrialList({ abilities }: Viewer, trials: TrialModel[]): ConsolePage {
  const add = abilities.has('changeModels') && linkButton('New trial', newPath('trial'), 'primary')
  const empty = emptyState(
    'No trials yet',
    'Once an evaluation has found a cheaper model, try it on a share of your real traffic. A trial says whether it is as good, and what it saves.',
    add || note('An admin can start one.'),
  )
  return {
    section: 'trials',
    title: 'Trials',
    lead: 'A cheaper model against the present one, on live traffic.',
    actions: trials.length > 0 && add,
    body: trials.length > 0 ? trialTable(trials) : empty,
  }
}

function actionsOf({ id, trial: { status, verdict } }: TrialModel): Content {
  const action = (text: string, name: string, look?: 'primary'): Html =>
    linkButton(text, pathOf('trials', id, name), look)
  return [
    status !== 'promoted' &&
      verdict !== 'worse' &&
      action('Promote', 'promote', verdict === 'safe' ? 'primary' : undefined),
    verdict !== 'worse' && action('Change the share', 'share'),
    status !== 'stopped' && action(status === 'promoted' ? 'Roll back' : 'Stop', 'stop'),
    status !== 'running' && action('Start the next', 'next'),
  ]
}

function armTable({ trial }: TrialModel): Html {
  return recordTable('The arms', trial.arms, [
    { title: 'Arm', cell: ({ arm, model }) => titled(link(model, pathOf('models', model)), capitalise(arm)) },
    numberColumn('Passed', ({ passRate }) => passRate, percent, 'Of the episodes with an outcome or an error'),
    {
      title: 'Cost per episode',
      cell: ({ episodes, costPerEpisodeUsd }) => (episodes > 0 ? formatUsd(costPerEpisodeUsd) : NOTHING),
      sort: ({ costPerEpisodeUsd }) => costPerEpisodeUsd,
    },
    numberColumn('Episodes', ({ episodes }) => episodes, formatInteger),
    numberColumn('No outcome', ({ missing }) => missing, formatInteger),
    numberColumn('Errors', ({ errors }) => errors, formatInteger),
  ])
}

export function renderTrial({ abilities, origin }: Viewer, model: TrialModel): ConsolePage {
  const { id, control, candidate, share, within, trial } = model
  const { status, verdict, summary, reportUrl, startedAt } = trial
  const mayChange = abilities.has('changeModels')
  const results = [
    section(
      'Verdict',
      html`<p>${summary.verdict} ${summary.difference}</p>${summary.promotion && html`<p>${summary.promotion}</p>`}<p><strong>Saved:</strong> ${summary.saving}</p>`,
    ),
    section('The arms', [
      armTable(model),
      html`<p>${link('See its live episodes', withQuery(pathOf('episodes'), { model: id }))}</p>`,
    ]),
  ]
  const howToFeed = emptyState(
    'No episodes yet',
    html`Have your application ask for the model <code>${id}</code>, name each job in a header, and report how it went:`,
    liveEpisodeExample(origin, id),
  )
  const report = html`<p>${reportUrl && link('Open the report', reportUrl)} for each arm’s pass rate and cost over time. It holds sums
    alone, and anyone with its link can read it. ${mayChange && link('Replace the link', pathOf('trials', id, 'new-link'))}</p>`
  return {
    section: 'trials',
    title: id,
    lead: html`${badge(status)} ${candidate} against ${control}, since ${moment(startedAt)}`,
    actions: mayChange && actionsOf(model),
    body: [
      statistics([
        ['Verdict', capitalise(verdict), `at a margin of ${describeMargin({ within })}`],
        ['Saved', savedText(model), `on the candidate’s ${count(trial.arms[1]?.episodes ?? 0, 'episode')}`],
        ['Share', percent(share), 'of new episodes go to the candidate'],
      ]),
      episodesOf(model) > 0 ? results : howToFeed,
      reportUrl && section('Report', report),
    ],
  }
}
