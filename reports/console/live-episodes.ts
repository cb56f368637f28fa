import { LIMITS } from '../../src/core/limits.ts'
import { formatUsd } from '../../src/core/money.ts'
import { formatInteger, proseList, shorten } from '../components/format.ts'
import { type Html, html } from '../components/html.ts'
import { commandBlock, note } from '../components/prose.ts'
import { numberColumn } from '../components/table.ts'
import type { LiveEpisodeView, Page, UsageView } from './api-types.ts'
import { anyOf, selectField, textField } from './fields.ts'
import { type Form, filterForm } from './form.ts'
import { keyChoices, keyNameById } from './key-names.ts'
import {
  badge,
  emptyState,
  isFiltered,
  link,
  linkButton,
  moment,
  noMatches,
  pager,
  recordTable,
  titled,
} from './parts.ts'
import { pathOf, withQuery } from './paths.ts'
import type { ConsolePage, Viewer } from './viewer.ts'

export const episodeTitle = ({ name }: LiveEpisodeView): string => shorten(name ?? 'Unnamed request', 80)

/** The two requests that make a live episode and grade it. */
export function liveEpisodeExample(origin: string, model: string): Html {
  const key = '-H "authorization: Bearer $ROSTRUM_API_KEY"'
  return commandBlock(`curl ${origin}/v1/chat/completions ${key} \\
  -H "x-rostrum-episode: ticket-1042" \\
  -d '{"model": "${model}", "messages": [{"role": "user", "content": "Where is my order?"}]}'
curl ${origin}/v1/outcomes ${key} \\
  -d '{"episode": "ticket-1042", "passed": true}'`)
}

function filters(form: Form, keys: UsageView[]): Html {
  return filterForm(form, [
    textField(form, { name: 'name', label: 'Exact name', type: 'search', maxLength: LIMITS.episodeName }),
    textField(form, { name: 'model', label: 'Model', type: 'search' }),
    selectField(form, { name: 'key', label: 'Key' }, keyChoices(keys)),
    selectField(form, { name: 'status', label: 'Outcome' }, anyOf('Any', ['passed', 'failed', 'ungraded'])),
    textField(form, { name: 'since', label: 'Since', type: 'date' }),
  ])
}

function modelCell({ model, models }: LiveEpisodeView): Html {
  const others = models.some((id) => id !== model) && html`answered by ${proseList(models, 3)}`
  return html`${model} ${others && html`<span class="detail">${others}</span>`}`
}

export function renderLiveEpisodeList(
  viewer: Viewer,
  found: Page<LiveEpisodeView>,
  keys: UsageView[],
  form: Form,
): ConsolePage {
  const { data, next } = found
  const path = pathOf('episodes')
  const page = {
    section: 'episodes',
    title: 'Live episodes',
    lead: 'Your application’s calls, job by job, with their cost and outcome.',
  } as const
  if (data.length === 0 && !isFiltered(form.values)) {
    const explanation =
      'Have your application call its model through this server, name each job in a header, and report how it went:'
    return {
      ...page,
      body: emptyState('No live episodes yet', explanation, liveEpisodeExample(viewer.origin, 'MODEL_ID')),
    }
  }
  const nameCell = (episode: LiveEpisodeView): Html =>
    titled(link(episodeTitle(episode), pathOf('episodes', episode.id)), moment(episode.startedAt))
  const table = recordTable('Live episodes', data, [
    { title: 'Episode', cell: nameCell },
    { title: 'Outcome', kind: 'text', cell: ({ status }) => badge(status) },
    { title: 'Model', kind: 'text', cell: modelCell },
    { title: 'Key', kind: 'text', cell: ({ key }) => keyNameById(keys, key) },
    numberColumn('Turns', ({ turns }) => turns, formatInteger),
    numberColumn('Cost', ({ costUsd }) => costUsd, formatUsd),
  ])
  const download = withQuery(`${path}/download`, { ...Object.fromEntries(form.values), after: undefined })
  const rows = [
    table,
    pager(path, form.values, next),
    note('The export is a tasks file of the recorded episodes that match, to evaluate other models on.'),
  ]
  return {
    ...page,
    actions: data.length > 0 && linkButton('Export as tasks', download),
    body: [filters(form, keys), data.length > 0 ? rows : noMatches('episodes', path)],
  }
}
