import { groupBy } from '../../src/core/group-by.ts'
import type { Report } from '../analysis.ts'
import type { ReportedEpisode } from '../snapshot.ts'
import { capitalise, count, integer, shorten } from './format.ts'
import { type Content, type Html, html, join } from './html.ts'
import { attemptText, KINDS, modelText } from './labels.ts'

const MAX_WITNESSES = 6

export const modelOf = ({ model }: ReportedEpisode): string => modelText(model, 60)

export function bySize<Item>(groups: Map<unknown, Item[]>): Item[][] {
  return [...groups.values()].sort((first, second) => second.length - first.length)
}

/** Who or what it happened to, each with a link to one such episode. */
function witnesses({ links }: Report, episodes: ReportedEpisode[], nameOf: (episode: ReportedEpisode) => string): Html {
  const groups = [...groupBy(episodes, nameOf)]
  const shown = groups.slice(0, MAX_WITNESSES).map(([name, group]): Content => {
    const linked = group.find(({ id }) => links.episode(id))
    const label = linked
      ? html`<a href="${links.episode(linked.id)}" title="Transcript of ${attemptText(linked)}">${name}</a>`
      : name
    return html`${label}${group.length > 1 && `\u00a0×${integer(group.length)}`}`
  })
  const rest = groups.length - shown.length
  return html`${join(shown, ', ')}${rest > 0 && ` and ${integer(rest)} more`}`
}

/** Episodes that went wrong in the same way, the commonest way first. */
export function causes(
  report: Report,
  episodes: ReportedEpisode[],
  nameOf: (episode: ReportedEpisode) => string,
  most: number,
): Html {
  const groups = bySize(groupBy(episodes, ({ diagnosis }) => `${diagnosis?.kind} ${diagnosis?.text}`))
  const items = groups.slice(0, most).map((group) => {
    const { kind = 'error', text = '' } = group[0]?.diagnosis ?? {}
    return html`<li><span class="times">${integer(group.length)}×</span> <div><strong>${capitalise(KINDS[kind].name)}${text && ':'}</strong> ${shorten(text, 400)}
      <div class="quiet">${witnesses(report, group, nameOf)}</div></div></li>`
  })
  const rest = groups.slice(most).flat().length
  return html`<ul class="causes">${items}</ul>${rest > 0 && html`<p class="note">And ${count(rest, 'more episode')}, in rarer ways.</p>`}`
}
