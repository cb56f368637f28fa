import { formatUsd, toUsd } from '../../src/core/money.ts'
import type { Links } from '../analysis.ts'
import { capitalise, count, duration, shorten } from '../components/format.ts'
import { attributes, type Content, type Html, html } from '../components/html.ts'
import { attemptText, GLYPHS, KINDS, modelLabel } from '../components/labels.ts'
import type { EpisodeSnapshot, ReportedEpisode } from '../snapshot.ts'
import { wholePage } from './document.ts'
import { conversation } from './transcript/conversation.ts'
import { calls, decisions, states, tools } from './transcript/details.ts'

/** Where a transcript stands among the pages around it. */
export interface Surroundings {
  report: { title: string; href: string }
  /** The same model's episodes on the same task, this one included. */
  siblings: ReportedEpisode[]
  links: Links
}

function outcome({ status, diagnosis }: ReportedEpisode): Html {
  const words = {
    passed: html`<strong>Passed.</strong>`,
    failed: html`<strong>Failed${diagnosis && `: ${KINDS[diagnosis.kind].name}`}.</strong> ${capitalise(diagnosis?.text ?? '')}`,
    error: html`<strong>Error, which counts in no score.</strong> ${diagnosis?.text}`,
  }
  return html`<p class="outcome is-${status}">${words[status]}</p>`
}

function otherTries(current: ReportedEpisode, { siblings, links }: Surroundings): Content {
  const reachable = siblings.filter(({ id }) => links.episode(id))
  if (reachable.length < 2) return null
  const squares = reachable.map((episode) => {
    const tip = `${attemptText(episode)}: ${episode.status}`
    const own = attributes({
      href: links.episode(episode.id),
      class: episode.status,
      title: tip,
      'aria-current': episode.id === current.id && 'page',
    })
    return html`<a${own}>${GLYPHS[episode.status]}</a> `
  })
  return html`<p class="note squares siblings">This model’s tries at this task: ${squares}</p>`
}

/** One episode, from its verdict down to each call. */
export function transcriptOf({ result, transcript }: EpisodeSnapshot, around: Surroundings): Html {
  const { model, task, turns, cost, latencyMs, status } = result
  const price = cost === null ? 'cost unknown' : formatUsd(toUsd(cost))
  return html`<p class="kicker"><a href="${around.report.href}">← ${around.report.title}</a></p>
    <h1>${modelLabel(model)} on ${shorten(task, 300)}</h1>
    <p class="scope">${capitalise(attemptText(result))} · ${count(turns, 'turn')} · ${price}${latencyMs > 0 && ` · ${duration(latencyMs)}`}</p>
    ${outcome(result)}${otherTries(result, around)}
    ${transcript.messages.length > 0 && html`<h2>Conversation</h2>${conversation(transcript)}`}${tools(transcript)}
    ${states(transcript, status === 'failed')}${decisions(transcript)}${calls(transcript)}
    <p class="note">Episode <code>${result.id}</code></p>`
}

export function renderTranscript(episode: EpisodeSnapshot, around: Surroundings): Promise<string> {
  const { model, task, status } = episode.result
  const head = {
    title: `${model} on ${shorten(task, 60)}: ${status}`,
    description: `A transcript from ${around.report.title}.`,
  }
  return wholePage(head, html`<main class="sheet">${transcriptOf(episode, around)}</main>`)
}
