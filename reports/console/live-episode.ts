import { formatUsd } from '../../src/core/money.ts'
import { duration, formatInteger, percent, proseList } from '../components/format.ts'
import { type Content, html } from '../components/html.ts'
import { caution, definitionList } from '../components/table.ts'
import type { LiveEpisodeDetail, UsageView } from './api-types.ts'
import { confirmationPage, type Form, submitButton } from './form.ts'
import { keyNameById } from './key-names.ts'
import { episodeTitle } from './live-episodes.ts'
import { badge, link, linkButton, moment, section, statistics } from './parts.ts'
import { pathOf, withQuery } from './paths.ts'
import { callsSection, conversationOf } from './transcript.ts'
import type { ConsolePage, Viewer } from './viewer.ts'

function armsOf({ trials }: LiveEpisodeDetail): string {
  const arms = trials.map(({ arm, share, fellBack }) => {
    const error = fellBack ? '. It had an error, so the control answered' : ''
    return `The ${arm}, when the candidate’s share was ${percent(share)}${error}`
  })
  return arms.join('; ')
}

function transcript({ abilities }: Viewer, { messages, isCut }: LiveEpisodeDetail): Content {
  if (messages)
    return [isCut && caution('The recording leaves out a part that was too long.'), conversationOf({ messages })]
  const remedy = abilities.has('manageKeys')
    ? html`Turn it on under ${link('Keys', pathOf('keys'))}.`
    : 'An admin can turn it on.'
  return html`<p>This episode was not recorded, or its recording has been deleted. Prompts and replies are kept only for a key that has recording on. ${remedy}</p>`
}

export function renderLiveEpisode(viewer: Viewer, episode: LiveEpisodeDetail, keys: UsageView[]): ConsolePage {
  const { id, key, model, models, status, reason, turns, costUsd, latencyMs, startedAt, messages, calls } = episode
  const facts = definitionList([
    ['Reason', reason && html`<span class="reason">${reason}</span>`],
    ['Asked for', link(model, withQuery(pathOf('episodes'), { model }))],
    ['Answered by', models.length > 0 && proseList(models, 8)],
    ['Trial arm', armsOf(episode)],
    ['Key', link(keyNameById(keys, key), withQuery(pathOf('episodes'), { key }))],
    ['Id', html`<code>${id}</code>`],
  ])
  return {
    section: 'episodes',
    title: episodeTitle(episode),
    lead: html`${badge(status)} began ${moment(startedAt)}`,
    actions:
      messages &&
      viewer.abilities.has('deleteRecordings') &&
      linkButton('Delete the recording', pathOf('episodes', id, 'forget')),
    body: [
      statistics([
        ['Cost', formatUsd(costUsd)],
        ['Turns', formatInteger(turns)],
        ['Time in calls', duration(latencyMs)],
      ]),
      facts,
      section('Transcript', transcript(viewer, episode)),
      callsSection(calls),
    ],
  }
}

export function confirmForget(episode: LiveEpisodeDetail, form: Form): ConsolePage {
  return confirmationPage(form, {
    section: 'episodes',
    title: 'Delete this recording?',
    parent: { title: episodeTitle(episode), href: pathOf('episodes', episode.id) },
    consequence: 'The episode’s prompts and replies are deleted for good. Its name, its cost and its outcome stay.',
    button: submitButton('Delete the recording', 'danger'),
  })
}
