import { EXAMPLE_MODELS } from '../../../src/core/example-models.ts'
import { NOTHING } from '../../../src/core/rates.ts'
import { capitalise, proseList } from '../../components/format.ts'
import { type Content, type Html, html, join } from '../../components/html.ts'
import { note } from '../../components/prose.ts'
import type { ModelView } from '../api-types.ts'
import { postButton } from '../form.ts'
import { badge, emptyState, link, linkButton, moment, recordTable, section, titled } from '../parts.ts'
import { newPath, pathOf } from '../paths.ts'
import type { ConsolePage, Viewer } from '../viewer.ts'
import { isLeaf, labelOf, membersOf, priceText } from './facts.ts'

function nameCell(model: ModelView): Html {
  const { id, kind, trial } = model
  const detail = [capitalise(kind), labelOf(model)].filter(Boolean).join(' · ')
  return titled(link(id, pathOf(trial ? 'trials' : 'models', id)), detail)
}

function whereCell({ online, baseUrl, local }: ModelView): Content {
  if (online !== undefined) return badge(online ? 'online' : 'offline')
  if (typeof baseUrl === 'string') return new URL(baseUrl).host
  return local ? 'Self-hosted' : 'Hosted'
}

function membersCell(model: ModelView): Content {
  return model.chain ? model.chain.join(' → ') : proseList(membersOf(model), 5)
}

function versionCell({ policyVersion }: ModelView): string {
  if (policyVersion === undefined) return NOTHING
  return policyVersion === null ? 'Untrained' : `Version ${policyVersion}`
}

function lastCheckCell({ lastCheck }: ModelView): Content {
  if (!lastCheck) return NOTHING
  return html`${badge(lastCheck.ok ? 'passed' : 'failed')} <span class="quiet">${moment(lastCheck.checkedAt)}</span>`
}

function leafTable({ abilities, csrf }: Viewer, models: ModelView[], nonce: string): Content {
  const mayCheck = abilities.has('checkModels')
  function checkCell({ id }: ModelView): Html {
    const button = html`<button class="button plain small" aria-label="Check ${id}">Check</button>`
    return postButton({ csrf, nonce: `${nonce} ${id}` }, pathOf('models', id, 'check'), button)
  }
  const table = recordTable('Endpoints and devices', models, [
    { title: 'Model', cell: nameCell },
    { title: 'Where', kind: 'text', cell: whereCell },
    { title: 'Price, a million tokens', kind: 'text', cell: priceText, sort: ({ price }) => price?.output ?? null },
    models.some(({ lastCheck }) => lastCheck) && { title: 'Last check', kind: 'text', cell: lastCheckCell },
    mayCheck && { title: 'Tool call', cell: checkCell },
  ])
  return [table, mayCheck && note('A check asks the model for one tool call, which is billed.')]
}

export function renderModelList(viewer: Viewer, models: ModelView[], nonce: string): ConsolePage {
  const mayAdd = viewer.abilities.has('changeModels')
  const leaves = models.filter(isLeaf)
  const baselines = models.filter(({ scripted }) => scripted).map(({ id }) => link(id, pathOf('models', id)))
  const composites = models.filter((model) => !isLeaf(model) && !model.scripted)
  const compositeTable = recordTable('Composites', composites, [
    { title: 'Model', cell: nameCell },
    { title: 'Calls', kind: 'text', cell: membersCell },
    { title: 'Training', cell: versionCell },
  ])
  const empty = emptyState(
    'No endpoints or devices yet',
    html`An endpoint is a model behind a URL. A device is a machine of yours that dials in. A provider’s model, such as
    <code>${EXAMPLE_MODELS.small}</code>, also works without being added, if the server has that provider’s key.`,
    mayAdd ? linkButton('Add an endpoint', newPath('endpoint'), 'primary') : note('An admin can add one.'),
  )
  return {
    section: 'models',
    title: 'Models',
    actions: mayAdd && [
      linkButton('Add a device', newPath('device')),
      leaves.length > 0 && linkButton('Add an endpoint', newPath('endpoint'), 'primary'),
    ],
    body: [
      leaves.length > 0 ? leafTable(viewer, leaves, nonce) : composites.length === 0 && empty,
      composites.length > 0 && section('Models that call others', compositeTable),
      baselines.length > 0 &&
        section('Baselines', html`<p>Scripts that cost nothing, to try a suite with: ${join(baselines, ', ')}.</p>`),
    ],
  }
}
