// The page between a form and the spending that it asks for.

import { formatUsd } from '../../../src/core/money.ts'
import { capitalise, formatInteger } from '../../components/format.ts'
import { type Content, html } from '../../components/html.ts'
import { modelLabel } from '../../components/labels.ts'
import { note } from '../../components/prose.ts'
import { caution, numberColumn } from '../../components/table.ts'
import type { Estimate, ModelEstimate } from '../api-types.ts'
import { type Form, hiddenField, postForm, submitButton } from '../form.ts'
import { recordTable, statistics } from '../parts.ts'
import type { ConsolePage } from '../viewer.ts'

interface Proposal {
  verb: 'Start' | 'Extend'
  subject: string
  estimate: Estimate
}

const BASES = { free: 'It is free', episodes: 'Earlier episodes', reference: 'Reference solutions and prices' }

/** Each drawing of a form sets these itself. */
const OWN_FIELDS = ['csrf', 'nonce', 'step']

function formatRange(range: Estimate['estimateUsd']): string {
  if (!range) return 'Unknown'
  const [low, high] = range.map(formatUsd)
  return low === high ? `${low}` : `${low} to ${high}`
}

const basisOf = ({ basis, reason }: ModelEstimate): string => (basis ? BASES[basis] : capitalise(reason ?? ''))

function warningOf({ estimateUsd, budgetUsd, models }: Estimate): Content {
  if (models.every(({ basis }) => basis === 'free')) return null
  if (budgetUsd === null) return caution('It has no budget, and an estimate is not a ceiling.')
  return (
    estimateUsd !== null &&
    estimateUsd[1] > budgetUsd &&
    caution(`The budget of ${formatUsd(budgetUsd)} may stop it early.`)
  )
}

export function renderEstimate({ verb, subject, estimate }: Proposal, form: Form): ConsolePage {
  const { episodes, estimateUsd, budgetUsd, models } = estimate
  const table = recordTable('Estimate by model', models, [
    { title: 'Model', cell: ({ model }) => modelLabel(model) },
    { title: 'Based on', kind: 'text', cell: basisOf },
    numberColumn('Episodes', (model) => model.episodes, formatInteger),
    {
      title: 'Estimate',
      cell: (model) => formatRange(model.estimateUsd),
      sort: (model) => model.estimateUsd?.[1] ?? null,
    },
  ])
  const carried = [...form.values]
    .filter(([name]) => !OWN_FIELDS.includes(name))
    .map(([name, value]) => hiddenField(name, value))
  const buttons = html`<div class="buttons">${submitButton(`${verb} the evaluation`, 'primary', 'confirm')}${submitButton('Change something', 'plain', 'change')}</div>`
  return {
    section: 'evaluations',
    title: 'The estimate',
    lead: `${subject}. Nothing has been spent yet.`,
    body: [
      statistics([
        ['Estimated cost', formatRange(estimateUsd)],
        ['Episodes to run', formatInteger(episodes)],
        ['Budget', budgetUsd === null ? 'None' : formatUsd(budgetUsd)],
      ]),
      warningOf(estimate),
      models.length > 0 ? table : note('Every episode has a grade already, so nothing will be run.'),
      postForm(form, [carried, buttons]),
    ],
  }
}
