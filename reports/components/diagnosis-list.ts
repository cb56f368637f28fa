import { groupBy } from '../../src/core/group-by.ts'
import type { Report } from '../analysis.ts'
import type { ReportedDiagnosis, ReportedEpisode } from '../snapshot.ts'
import type { Wording } from '../text/index.ts'
import { capitalise, shorten } from './format.ts'
import { type Content, type Html, html, join } from './html.ts'
import { modelText } from './labels.ts'
import { note, recorded, sentences } from './prose.ts'

const MAX_EXAMPLES = 6

type NameOf = (episode: ReportedEpisode, wording: Wording) => string

export const modelOf: NameOf = ({ model }, wording) => modelText(model, 60, wording)

/** Groups the items, and puts the largest group first. */
export function largestGroups<Item>(items: Item[], keyOf: (item: Item) => unknown): Item[][] {
  return [...groupBy(items, keyOf).values()].sort((first, second) => second.length - first.length)
}

/** A diagnosis's text as `edit` leaves it, marked if it could not be put in the page's language. */
export function diagnosisText(wording: Wording, diagnosis: ReportedDiagnosis, edit: (text: string) => string): Content {
  const { text, isEnglish, gist } = diagnosis
  if (!isEnglish) return edit(text)
  const message = recorded(wording, edit(text))
  return gist ? sentences(gist, wording.text.terms.untranslated, message) : message
}

/** The diagnosis as it follows its kind and a colon. Only its gist is a whole sentence of ours. */
function afterKind({ text }: Wording, diagnosis: ReportedDiagnosis): ReportedDiagnosis {
  return { ...diagnosis, gist: diagnosis.gist && text.diagnoses.afterColon(diagnosis.gist) }
}

/** The models or tasks that these episodes belong to, each with a link to one of its transcripts. */
function exampleLinks(report: Report, episodes: ReportedEpisode[], nameOf: NameOf): Html {
  const { links, text, format } = report
  const groups = [...groupBy(episodes, (episode) => nameOf(episode, report))]
  const shown = groups.slice(0, MAX_EXAMPLES).map(([name, group]): Content => {
    const linked = group.find(({ id }) => links.episode(id))
    const label = linked
      ? html`<a href="${links.episode(linked.id)}" title="${text.diagnoses.transcriptOf(text.terms.attempt(linked))}">${name}</a>`
      : name
    return html`${label}${group.length > 1 && `\u00a0×${format.integer(group.length)}`}`
  })
  const rest = groups.length - shown.length
  return rest > 0 ? text.diagnoses.andMore(join(shown, ', '), rest) : join(shown, ', ')
}

/** Episodes grouped by their diagnosis, the commonest first. */
export function diagnosisList(report: Report, episodes: ReportedEpisode[], nameOf: NameOf, max: number): Html {
  const { kinds, rarer } = report.text.diagnoses
  const groups = largestGroups(episodes, ({ diagnosis }) => `${diagnosis?.kind} ${diagnosis?.text}`)
  const items = groups.slice(0, max).map((group) => {
    const diagnosis = group[0]?.diagnosis ?? { kind: 'error', text: '' }
    const detail = diagnosisText(report, afterKind(report, diagnosis), (text) => shorten(text, 400))
    return html`<li><span class="times">${report.format.integer(group.length)}×</span> <div><strong>${capitalise(kinds[diagnosis.kind].name)}${detail && ':'}</strong> ${detail}
      <div class="quiet">${exampleLinks(report, group, nameOf)}</div></div></li>`
  })
  const rest = groups.slice(max).flat().length
  return html`<ul class="causes">${items}</ul>${rest > 0 && note(rarer(rest))}`
}
