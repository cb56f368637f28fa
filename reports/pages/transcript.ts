import type { Links } from '../analysis.ts'
import { diagnosisText } from '../components/diagnosis-list.ts'
import { capitalise, shorten } from '../components/format.ts'
import { attributes, type Content, type Html, html } from '../components/html.ts'
import { GLYPHS, modelName, nameOf } from '../components/labels.ts'
import { code, note, sentences, strong } from '../components/prose.ts'
import type { EpisodeSnapshot, ReportedEpisode } from '../snapshot.ts'
import { ENGLISH, type Wording } from '../text/index.ts'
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

function outcomeBanner({ status, diagnosis }: ReportedEpisode, wording: Wording): Html {
  const { transcript: words, diagnoses } = wording.text
  const leads = {
    passed: words.passed,
    failed: diagnosis ? words.failedAs(diagnoses.kinds[diagnosis.kind].name) : words.failed,
    error: words.error,
  }
  const detail = diagnosis && diagnosisText(wording, diagnosis, status === 'failed' ? capitalise : String)
  return html`<p class="outcome is-${status}">${sentences(strong(leads[status]), detail)}</p>`
}

function siblingLinks(current: ReportedEpisode, { siblings, links }: Navigation, { text }: Wording): Content {
  const reachable = siblings.filter(({ id }) => links.episode(id))
  if (reachable.length < 2) return null
  const squares = reachable.map((episode) => {
    const { id, status } = episode
    const marker = attributes({ 'aria-current': id === current.id && 'page' })
    const tip = `${text.terms.attempt(episode)}: ${text.terms.statuses[status]}`
    return html`<a href="${links.episode(id)}" class="${status}" title="${tip}"${marker}>${GLYPHS[status]}</a> `
  })
  return html`<p class="note squares siblings">${text.transcript.tries} ${squares}</p>`
}

function scopeLine(result: ReportedEpisode, { text, format }: Wording): string {
  const { turns, cost, latencyMs } = result
  const facts = [
    capitalise(text.terms.attempt(result)),
    turns > 0 && text.transcript.turns(turns),
    cost === null ? text.terms.costUnknown : format.cost(cost),
    latencyMs > 0 && format.duration(latencyMs),
  ]
  return facts.filter(Boolean).join(' · ')
}

/** One episode, from its outcome down to each call. */
export function transcriptBody(
  { result, transcript }: EpisodeSnapshot,
  navigation: Navigation,
  wording = ENGLISH,
): Html {
  const words = wording.text.transcript
  return html`<p class="kicker"><a href="${navigation.report.href}">← ${navigation.report.title}</a></p>
    <h1>${words.heading(modelName(wording, result.model), shorten(result.task, 300))}</h1>
    <p class="scope">${scopeLine(result, wording)}</p>
    ${outcomeBanner(result, wording)}${siblingLinks(result, navigation, wording)}
    ${transcript.messages.length > 0 && html`<h2>${words.conversation}</h2>${conversation(transcript, wording)}`}${offeredTools(transcript, wording)}
    ${gradedStates(transcript, result.status === 'failed', wording)}${programOutput(transcript, wording)}
    ${decisionsTable(transcript, wording)}${callsTable(transcript, wording)}
    ${note(words.episode(code(result.id)))}`
}

export function renderTranscript(episode: EpisodeSnapshot, navigation: Navigation, wording = ENGLISH): Promise<string> {
  const { text, language } = wording
  const { model, task, status } = episode.result
  const title = text.transcript.title(nameOf(wording, model), shorten(task, 60), text.terms.statuses[status])
  const head = { title, description: text.transcript.description(navigation.report.title), language }
  return renderDocument(head, html`<main class="sheet">${transcriptBody(episode, navigation, wording)}</main>`)
}

export function renderMissingTranscript({ text, language }: Wording): Promise<string> {
  const { missingTitle: title, missing: description } = text.transcript
  const body = html`<main class="sheet"><h1>${title}</h1><p>${description}</p></main>`
  return renderDocument({ title, description, language }, body)
}
