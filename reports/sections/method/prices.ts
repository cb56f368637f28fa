import { NOTHING } from '../../../src/core/rates.ts'
import { isScripted } from '../../../src/scoring/leaderboard.ts'
import type { Report } from '../../analysis.ts'
import { type Content, type Html, html } from '../../components/html.ts'
import { modelName, nameOf } from '../../components/labels.ts'
import { code, note } from '../../components/prose.ts'
import { dataTable, definitionList } from '../../components/table.ts'
import type { ModelFacts } from '../../snapshot.ts'

function setupOf(report: Report, facts: ModelFacts): string {
  const { kindLabel, local, priceList, params = {}, members, conductor, policyVersion } = facts
  const words = report.text.method
  const parts = [
    kindLabel && words.kind(kindLabel),
    local && words.local,
    priceList && words.listPrice,
    conductor && words.conductedBy(nameOf(report, conductor)),
    members?.length && words.members(members.map((id) => nameOf(report, id))),
    policyVersion && words.policy(policyVersion),
    ...Object.entries(params).map(([name, value]) => `${name} ${JSON.stringify(value)}`),
  ]
  return parts.filter(Boolean).join('; ') || NOTHING
}

/** A label is its author's choice, so the method also gives the id that commands and downloads use. */
function nameAndId(report: Report, id: string): Html {
  return html`${modelName(report, id)}${report.labels.has(id) && html`<div class="quiet">${code(id)}</div>`}`
}

/** Imported models have no prices to list, but their labels still need their ids. */
function labelledIds(report: Report): Content {
  const entries = [...report.labels].map(([id, label]): [string, Content] => [label, code(id)])
  return entries.length > 0 && definitionList(entries)
}

/** A model that was given its price partway has a price in the table, and calls that were not charged at it. */
function unpricedCalls(report: Report, { id, price, unknownCalls }: ModelFacts): Content {
  return price && unknownCalls ? note(report.text.method.unpricedCalls(modelName(report, id), unknownCalls)) : null
}

export function prices(report: Report): Content {
  const { snapshot, format } = report
  const { method: words, terms } = report.text
  const models = snapshot.facts.filter(({ id }) => !isScripted(id))
  if (models.length === 0) return labelledIds(report)
  const priceCell = ({ price, members }: ModelFacts, name: 'input' | 'cachedInput' | 'output'): string => {
    if (members) return NOTHING
    return price ? format.price(price[name] ?? price.input) : terms.unknown
  }
  const capCell = ({ maxOutputTokens: cap }: ModelFacts): string => (cap ? format.integer(cap) : NOTHING)
  const setup = (model: ModelFacts): string => setupOf(report, model)
  const table = dataTable(words.prices, models, [
    { title: terms.model, cell: ({ id }) => nameAndId(report, id) },
    { title: words.input, cell: (model) => priceCell(model, 'input') },
    { title: words.cachedInput, cell: (model) => priceCell(model, 'cachedInput') },
    { title: words.output, cell: (model) => priceCell(model, 'output') },
    { title: words.outputCap, hint: words.outputCapHint, cell: capCell },
    models.some((model) => setup(model) !== NOTHING) && { title: words.setup, kind: 'text', cell: setup },
  ])
  const days = new Map(models.map(({ pricedAt = snapshot.createdAt }) => [format.date(pricedAt), pricedAt]))
  const lists = [...new Set(models.flatMap(({ priceList }) => priceList ?? []))]
  return html`<h3>${words.prices}</h3>${table}
    ${note(words.priceDates([...days.values()]), lists.length > 0 && words.priceLists(format.list(lists)), words.reportedCosts)}
    ${models.map((model) => unpricedCalls(report, model))}`
}
