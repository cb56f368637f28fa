import { groupBy } from '../../src/core/group-by.ts'
import type { Report } from '../analysis.ts'
import type { ReportedEpisode } from '../snapshot.ts'
import { capitalise, count, formatInteger, shorten } from './format.ts'
import { type Content, type Html, html, join } from './html.ts'
import { attemptText, DIAGNOSIS_LABELS, modelText } from './labels.ts'

const MAX_EXAMPLES = 6

type NameOf = (episode: ReportedEpisode) => string

export const modelOf: NameOf = ({ model }) => modelText(model, 60)

/** Groups the items, and puts the largest group first. */
export function largestGroups<Item>(items: Item[], keyOf: (item: Item) => unknown): Item[][] {
  return [...groupBy(items, keyOf).values()].sort((first, second) => second.length - first.length)
}

/** The models or tasks that these episodes belong to, each with a link to one of its transcripts. */
function exampleLinks({ links }: Report, episodes: ReportedEpisode[], nameOf: NameOf): Html {
  const groups = [...groupBy(episodes, nameOf)]
  const shown = groups.slice(0, MAX_EXAMPLES).map(([name, group]): Content => {
    const linked = group.find(({ id }) => links.episode(id))
    const label = linked
      ? html`<a href="${links.episode(linked.id)}" title="Transcript of ${attemptText(linked)}">${name}</a>`
      : name
    return html`${label}${group.length > 1 && `\u00a0×${formatInteger(group.length)}`}`
  })
  const rest = groups.length - shown.length
  return html`${join(shown, ', ')}${rest > 0 && ` and ${formatInteger(rest)} more`}`
}

/** Episodes grouped by their diagnosis, the commonest first. */
export function diagnosisList(report: Report, episodes: ReportedEpisode[], nameOf: NameOf, max: number): Html {
  const groups = largestGroups(episodes, ({ diagnosis }) => `${diagnosis?.kind} ${diagnosis?.text}`)
  const items = groups.slice(0, max).map((group) => {
    const { kind = 'error', text = '' } = group[0]?.diagnosis ?? {}
    return html`<li><span class="times">${formatInteger(group.length)}×</span> <div><strong>${capitalise(DIAGNOSIS_LABELS[kind].name)}${text && ':'}</strong> ${shorten(text, 400)}
      <div class="quiet">${exampleLinks(report, group, nameOf)}</div></div></li>`
  })
  const rest = groups.slice(max).flat().length
  return html`<ul class="causes">${items}</ul>${rest > 0 && html`<p class="note">And ${count(rest, 'more episode')}, in rarer ways.</p>`}`
}
