import type { Links } from '../analysis.ts'
import { capitalise, count, duration, formatCost, shorten } from '../components/format.ts'
import { attributes, type Content, type Html, html } from '../components/html.ts'
import { attemptText, DIAGNOSIS_LABELS, GLYPHS, modelLabel } from '../components/labels.ts'
import type { EpisodeSnapshot, ReportedEpisode } from '../snapshot.ts'
import { renderDocument } from './document.ts'
import { conversation } from './transcript/conversation.ts'
import { callsTable, decisionsTable, gradedStates, offeredTools, programOutput } from './transcript/details.ts'

/** What a transcript's page links to. */
interface Navigation {
  report: { title: string; href: string }
  /** The same model's episodes on the same task, this one included. */
  siblings: ReportedEpisode[]
  links: Links
}

function outcomeBanner({ status, diagnosis }: ReportedEpisode): Html {
  const texts = {
    passed: html`<strong>Passed.</strong>`,
    failed: html`<strong>Failed${diagnosis && `: ${DIAGNOSIS_LABELS[diagnosis.kind].name}`}.</strong> ${capitalise(diagnosis?.text ?? '')}`,
    error: html`<strong>Error, which counts in no score.</strong> ${diagnosis?.text}`,
  }
  return html`<p class="outcome is-${status}">${texts[status]}</p>`
}

function siblingLinks(current: ReportedEpisode, { siblings, links }: Navigation): Content {
  const reachable = siblings.filter(({ id }) => links.episode(id))
  if (reachable.length < 2) return null
  const squares = reachable.map((episode) => {
    const { id, status } = episode
    const marker = attributes({ 'aria-current': id === current.id && 'page' })
    return html`<a href="${links.episode(id)}" class="${status}" title="${attemptText(episode)}: ${status}"${marker}>${GLYPHS[status]}</a> `
  })
  return html`<p class="note squares siblings">This model’s tries at this task: ${squares}</p>`
}

/** One episode, from its outcome down to each call. */
export function transcriptBody({ result, transcript }: EpisodeSnapshot, navigation: Navigation): Html {
  const { model, task, turns, cost, latencyMs, status } = result
  const price = cost === null ? 'cost unknown' : formatCost(cost)
  return html`<p class="kicker"><a href="${navigation.report.href}">← ${navigation.report.title}</a></p>
    <h1>${modelLabel(model)} on ${shorten(task, 300)}</h1>
    <p class="scope">${capitalise(attemptText(result))} ${turns > 0 && `· ${count(turns, 'turn')} `}· ${price}${latencyMs > 0 && ` · ${duration(latencyMs)}`}</p>
    ${outcomeBanner(result)}${siblingLinks(result, navigation)}
    ${transcript.messages.length > 0 && html`<h2>Conversation</h2>${conversation(transcript)}`}${offeredTools(transcript)}
    ${gradedStates(transcript, status === 'failed')}${programOutput(transcript)}${decisionsTable(transcript)}${callsTable(transcript)}
    <p class="note">Episode <code>${result.id}</code></p>`
}

export function renderTranscript(episode: EpisodeSnapshot, navigation: Navigation): Promise<string> {
  const { model, task, status } = episode.result
  const title = `${model} on ${shorten(task, 60)}: ${status}`
  const head = { title, description: `A transcript from ${navigation.report.title}.` }
  return renderDocument(head, html`<main class="sheet">${transcriptBody(episode, navigation)}</main>`)
}
