import { DEFAULT_RECORD_DAYS } from '../../src/core/live-episode.ts'
import { formatUsd } from '../../src/core/money.ts'
import { count, formatInteger, proseList } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { commandBlock, note } from '../components/prose.ts'
import { caution } from '../components/table.ts'
import type { KeyView } from './api-types.ts'
import { budgetPeriodText } from './key-names.ts'
import { costAgainst, emptyState, link, linkButton, recordTable, section, titled } from './parts.ts'
import { newPath, pathOf } from './paths.ts'
import { shareBar, shareSpent } from './spend-charts.ts'
import type { ConsolePage, Viewer } from './viewer.ts'

function limitsOf({ models, requestsPerMinute, maxEpisodeCostUsd }: KeyView): Content {
  const limits = [
    models && (models.length > 0 ? html`Only ${proseList(models, 3)}` : 'No model'),
    typeof requestsPerMinute === 'number' && `${formatInteger(requestsPerMinute)} requests a minute`,
    typeof maxEpisodeCostUsd === 'number' && `${formatUsd(maxEpisodeCostUsd)} an episode`,
  ].filter(Boolean)
  return limits.length > 0 ? limits.map((limit) => html`<div>${limit}</div>`) : 'None'
}

function spentCell(key: KeyView): Html {
  const { spentUsd, budgetUsd } = key
  const hasBudget = typeof budgetUsd === 'number'
  const detail = `${budgetPeriodText(key)}${hasBudget ? '' : ', no budget'}`
  return html`${costAgainst(spentUsd, budgetUsd)} <span class="quiet">${detail}</span>${hasBudget && shareBar(shareSpent(spentUsd, budgetUsd), true)}`
}

export function renderKeyList(viewer: Viewer, keys: KeyView[]): ConsolePage {
  const add = linkButton('New key', newPath('key'), 'primary')
  const nameCell = ({ id, name, scopes }: KeyView): Html =>
    titled(link(name, pathOf('keys', id)), `${scopes.join(', ')}${id === viewer.key?.id ? ' · signed in here' : ''}`)
  const table = recordTable('Keys', keys, [
    { title: 'Key', cell: nameCell },
    { title: 'Spent', kind: 'text', cell: spentCell, sort: ({ spentUsd }) => spentUsd },
    { title: 'Limits', kind: 'text', cell: limitsOf },
    {
      title: 'Records',
      cell: ({ record, recordDays }) => (record ? count(recordDays ?? DEFAULT_RECORD_DAYS, 'day') : 'No'),
    },
  ])
  const empty = emptyState(
    'No keys yet',
    'Give each application and each colleague a key of its own, with only the scopes and the budget that it needs.',
    add,
  )
  return {
    section: 'keys',
    title: 'Keys',
    lead: 'Who may call this server, and how much each may spend.',
    actions: keys.length > 0 && add,
    body: [keys.length > 0 ? table : empty, note('The server’s own admin key is not listed. It has no limits.')],
  }
}

export function renderNewKey({ origin }: Viewer, { name, key, scopes }: KeyView & { key: string }): ConsolePage {
  const isForApplications = scopes.includes('chat')
  const usage = isForApplications
    ? `export OPENAI_BASE_URL=${origin}/v1\nexport OPENAI_API_KEY=${key}`
    : `export ROSTRUM_URL=${origin}\nexport ROSTRUM_API_KEY=${key}`
  return {
    section: 'keys',
    title: `The key for ${name}`,
    address: pathOf('keys'),
    body: [
      caution('Copy it now. Only its hash is stored, so it cannot be shown again.'),
      section('Key', commandBlock(key)),
      section(isForApplications ? 'For an OpenAI client' : 'For the command line', commandBlock(usage)),
      html`<div class="buttons">${linkButton('Done', pathOf('keys'), 'primary')}</div>`,
    ],
  }
}
