import { formatUsd } from '../../src/core/money.ts'
import { formatRate } from '../../src/core/rates.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { count, formatInteger } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { note } from '../components/prose.ts'
import { caution, numberColumn } from '../components/table.ts'
import type { EvaluationSummary, KeyView, UsageView } from './api-types.ts'
import { evaluationLink } from './evaluation/parts.ts'
import { type Choice, selectField } from './fields.ts'
import { type Form, filterForm } from './form.ts'
import { budgetPeriodText, keyChoices, keyNameOf } from './key-names.ts'
import { costAgainst, emptyState, link, recordTable, section, statistics, titled } from './parts.ts'
import { pathOf, withQuery } from './paths.ts'
import { PERIOD_TITLES, type Period } from './period.ts'
import { dayChart, formatTotal, shareBar, shareSpent } from './spend-charts.ts'
import type { ConsolePage } from './viewer.ts'

interface Spend {
  period: Period
  byDay: UsageView[]
  byModel: UsageView[]
  byKey: UsageView[]
  /** Undefined for a viewer who may not list keys. */
  keys: KeyView[] | undefined
  evaluations: EvaluationSummary[]
}

interface Budget {
  name: Html
  spentUsd: number | null
  budgetUsd: number
}

function filters({ byModel, byKey, keys = [] }: Spend, form: Form): Html {
  const periods: Choice[] = Object.entries(PERIOD_TITLES).map(([value, label]) => ({ value, label }))
  const models = byModel.map(({ group }) => ({ value: group, label: group }))
  const fields = [
    selectField(form, { name: 'period', label: 'Period' }, periods),
    selectField(form, { name: 'key', label: 'Key' }, keyChoices(byKey, keys)),
    selectField(form, { name: 'model', label: 'Model' }, [{ value: '', label: 'All models' }, ...models]),
  ]
  return filterForm(form, fields, 'Show')
}

/** One key's spending is drawn against its budget, where the chart's days are the budget's own. */
function daySection({ period, byDay, keys }: Spend, { values }: Form): Html {
  const key = values.get('model') ? undefined : keys?.find(({ id }) => id === values.get('key'))
  const isCumulative = key?.budgetPeriod === 'month' && period.name === 'month' && typeof key.budgetUsd === 'number'
  const budgetUsd = (isCumulative || key?.budgetPeriod === 'day' ? key?.budgetUsd : undefined) ?? undefined
  const caption = isCumulative
    ? 'What the key has spent this month up to each day, in UTC.'
    : 'What was spent on each day, in UTC.'
  return section('By day', dayChart({ period, rows: byDay, isCumulative, budgetUsd }, caption))
}

function breakdown(by: 'model' | 'key', rows: UsageView[], { values }: Form): Html {
  const highest = rows.reduce((most, { costUsd }) => Math.max(most, costUsd ?? 0), 0)
  const nameCell = (row: UsageView): Html => {
    const narrowed = withQuery(pathOf('spend'), { ...Object.fromEntries(values), [by]: row.group })
    const unknown = row.unknownCalls > 0 && `${count(row.unknownCalls, 'call')} of unknown cost`
    return titled(link(by === 'key' ? keyNameOf(row) : row.group, narrowed), unknown)
  }
  const dearestFirst = rows.toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0))
  const table = recordTable(`Spend by ${by}`, dearestFirst, [
    { title: by === 'key' ? 'Key' : 'Model', cell: nameCell },
    {
      title: 'Compared',
      kind: 'graphic',
      cell: ({ costUsd }) => shareBar((costUsd ?? 0) / (highest || 1)),
      sort: ({ costUsd }) => costUsd,
    },
    numberColumn('Cost', ({ costUsd }) => costUsd, formatUsd),
    numberColumn('Calls', ({ calls }) => calls, formatInteger),
    numberColumn('Tokens in', ({ inputTokens }) => inputTokens, formatInteger),
    numberColumn('Tokens out', ({ outputTokens }) => outputTokens, formatInteger),
  ])
  return section(`By ${by}`, table)
}

function budgetsOf({ keys = [], evaluations }: Spend): Budget[] {
  const ofKeys = keys.flatMap((key) => {
    const { id, name, spentUsd, budgetUsd, budgetPeriod } = key
    const chart = withQuery(pathOf('spend'), { key: id, period: budgetPeriod === 'month' ? 'month' : undefined })
    return typeof budgetUsd === 'number'
      ? { name: titled(link(name, chart), `Key, ${budgetPeriodText(key)}`), spentUsd, budgetUsd }
      : []
  })
  const ofEvaluations = evaluations.flatMap((evaluation) => {
    const { status, costUsd, budgetUsd } = evaluation
    if (budgetUsd === null || (status !== 'running' && status !== 'stopped')) return []
    return { name: titled(evaluationLink(evaluation), `Evaluation, ${status}`), spentUsd: costUsd, budgetUsd }
  })
  return [...ofKeys, ...ofEvaluations]
}

const formatUsed = (share: number): string => (share > 0 && share < 0.01 ? '<1%' : `${formatRate(share)}%`)

function budgetSection(spend: Spend): Html {
  const used = ({ spentUsd, budgetUsd }: Budget): number => shareSpent(spentUsd, budgetUsd)
  const budgets = budgetsOf(spend).sort((a, b) => used(b) - used(a))
  const table = recordTable('Budgets', budgets, [
    { title: 'Budget of', cell: ({ name }) => name },
    { title: 'Against the budget', kind: 'graphic', cell: (budget) => shareBar(used(budget), true), sort: used },
    numberColumn('Used', used, formatUsed),
    {
      title: 'Spent',
      cell: ({ spentUsd, budgetUsd }) => costAgainst(spentUsd, budgetUsd),
      sort: ({ spentUsd }) => spentUsd,
    },
  ])
  const remark = spend.keys
    ? budgets.length === 0 &&
      html`No key has a budget, so nothing limits what it may spend. Set one under ${link('Keys', pathOf('keys'))}.`
    : 'The budgets of keys are shown only to an admin.'
  return section('Budgets', [budgets.length > 0 && table, remark && note(remark)])
}

function totals({ period, byDay }: Spend): Content {
  const unknown = sum(byDay.map(({ unknownCalls }) => unknownCalls))
  const today = byDay.filter(({ group }) => group === period.days.at(-1))
  return [
    statistics([
      [PERIOD_TITLES[period.name], formatTotal(byDay)],
      ['Today', formatTotal(today)],
      ['Calls', formatInteger(sum(byDay.map(({ calls }) => calls)))],
    ]),
    unknown > 0 &&
      caution(
        html`These sums leave out ${count(unknown, 'call')} of unknown cost. Give each model a price under ${link('Models', pathOf('models'))}.`,
      ),
  ]
}

export function renderSpend(spend: Spend, form: Form): ConsolePage {
  const nothing = emptyState(
    'Nothing was spent in this period',
    html`Every call to a real model shows here, whether it comes from ${link('an evaluation', pathOf('evaluations'))} or
    from your application. Baselines cost nothing and make no calls. For earlier calls, choose a longer period.`,
  )
  const sections =
    spend.byDay.length === 0
      ? [nothing, budgetSection(spend)]
      : [
          totals(spend),
          daySection(spend, form),
          budgetSection(spend),
          breakdown('model', spend.byModel, form),
          breakdown('key', spend.byKey, form),
        ]
  return {
    section: 'spend',
    title: 'Spend',
    lead: 'What the calls to models and paid tools have cost.',
    body: [filters(spend, form), sections],
  }
}
