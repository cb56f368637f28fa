import type { Counts } from '../../src/core/episode-result.ts'
import { formatUsd, toUsd } from '../../src/core/money.ts'
import type { Report, Section } from '../analysis.ts'
import { count, day, integer, list, NOTHING } from '../components/format.ts'
import { type Content, type Html, html, join } from '../components/html.ts'
import { modelLabel } from '../components/labels.ts'
import { disclosure, facts, table } from '../components/table.ts'
import type { ModelFacts, Snapshot } from '../snapshot.ts'

const rates = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD', maximumFractionDigits: 6 })

function spending({ spent, budget }: Snapshot): string {
  if (spent.cost === 0 && spent.unknownCalls > 0)
    return `Unknown, for ${integer(spent.unknownCalls)} of ${count(spent.calls, 'call')}.`
  const parts = [
    `${spent.unknownCalls > 0 ? 'At least ' : ''}${formatUsd(toUsd(spent.cost))} in ${count(spent.calls, 'call')}`,
    budget !== null && `, of a budget of ${formatUsd(toUsd(budget))}`,
    '.',
    spent.unknownCalls > 0 && ` The cost of ${integer(spent.unknownCalls)} of them is unknown.`,
    spent.estimatedCalls > 0 && ` The cost of ${integer(spent.estimatedCalls)} of them is an estimate.`,
  ]
  return parts.filter(Boolean).join('')
}

function settingsOf(snapshot: Snapshot): Html {
  const { suite, settings, spent, repetitions, createdAt, finishedAt, importedFrom } = snapshot
  const apart = (model: string | undefined, cost: number | null): Content =>
    model && html`${modelLabel(model)}. Its cost, ${formatUsd(toUsd(cost))}, is charged to no model`
  const code = (value: unknown): Content => value !== undefined && html`<code>${JSON.stringify(value)}</code>`
  return facts([
    ['Evaluation', html`<code>${snapshot.id}</code>`],
    ['Suite', html`${suite.id}, version <code>${suite.version}</code>`],
    [
      'Dates',
      finishedAt && day(finishedAt) !== day(createdAt) ? `${day(createdAt)} to ${day(finishedAt)}` : day(createdAt),
    ],
    ['Repetitions', integer(repetitions)],
    ['Variants', settings.variants && `${integer(settings.variants)} of each task, from seed ${settings.seed}`],
    ['Turn limit', settings.maxTurns ?? suite.maxTurns],
    ['Imported from', importedFrom],
    ['Concurrency', !importedFrom && `${count(settings.concurrency, 'episode')} at a time`],
    ['Judge', apart(settings.judge, spent.judge) || (!importedFrom && 'None: no model graded anything')],
    ['Simulated user', apart(settings.user, spent.user)],
    ['Extra tools', settings.tools?.join(', ')],
    ['Preferences', code(settings.preferences)],
    ['Constraints', code(settings.constraints)],
    ['Spent', !importedFrom && spending(snapshot)],
  ])
}

function setupOf({ kind, local, priceList, params = {}, members, conductor, policyVersion }: ModelFacts): string {
  const parts = [
    kind !== 'endpoint' && kind,
    local && 'local',
    priceList && 'list price',
    conductor && `conducted by ${conductor}`,
    members?.length && `over ${members.join(', ')}`,
    policyVersion && `policy ${policyVersion}`,
    ...Object.entries(params).map(([name, value]) => `${name} ${JSON.stringify(value)}`),
  ]
  return parts.filter(Boolean).join('; ') || NOTHING
}

/** A model that was given its price partway has a price in the table, and calls that were not charged at it. */
function unpricedCalls({ id, price, unknownCalls }: ModelFacts): Content {
  if (!price || !unknownCalls) return null
  return html`<p class="note">${modelLabel(id)} had no price for ${count(unknownCalls, 'call')}, whose cost is unknown.</p>`
}

function prices({ facts: all, createdAt }: Snapshot): Content {
  const models = all.filter(({ kind }) => kind !== 'baseline')
  if (models.length === 0) return null
  const rate = ({ price, members }: ModelFacts, name: 'input' | 'cachedInput' | 'output'): string => {
    if (members) return NOTHING
    return price ? rates.format(price[name] ?? price.input) : 'unknown'
  }
  const priced = table({
    label: 'Models and prices',
    rows: models,
    columns: [
      { title: 'Model', cell: ({ id }) => modelLabel(id) },
      { title: 'Input', cell: (model) => rate(model, 'input') },
      { title: 'Cached input', cell: (model) => rate(model, 'cachedInput') },
      { title: 'Output', cell: (model) => rate(model, 'output') },
      {
        title: 'Output cap',
        hint: 'The most tokens in one reply. Where the default cap cut a reply in its reasoning, it was asked for again with a higher one',
        cell: ({ maxOutputTokens }) => (maxOutputTokens ? integer(maxOutputTokens) : NOTHING),
      },
      models.some((model) => setupOf(model) !== NOTHING) && { title: 'Setup', kind: 'text', cell: setupOf },
    ],
  })
  const days = [...new Set(models.map(({ pricedAt = createdAt }) => day(pricedAt)))]
  const lists = [...new Set(models.flatMap(({ priceList }) => priceList ?? []))]
  return html`<h3>Models and prices</h3>${priced}
    <p class="note">US dollars for a million tokens, as of ${list(days)}. ${lists.length > 0 && html`List prices are from ${list(lists)}.`}
    Where a provider reported a call’s cost, that figure was used.</p>${models.map(unpricedCalls)}`
}

function repairs({ models, totals }: Snapshot): Html {
  const lines = (pick: 'repairs' | 'warnings'): [model: string, counts: Counts][] =>
    models.flatMap((model) => {
      const counts = totals.get(model)?.[pick] ?? {}
      return Object.keys(counts).length > 0 ? [[model, counts]] : []
    })
  const items = (found: [string, Counts][]): Html =>
    html`<ul>${found.map(
      ([model, counts]) =>
        html`<li>${modelLabel(model)}: ${list(
          Object.entries(counts).map(([name, times]) => `${name.replaceAll('_', ' ')} (${integer(times)}×)`),
          8,
        )}</li>`,
    )}</ul>`
  const [repaired, warned] = [lines('repairs'), lines('warnings')]
  return html`<h3>Repairs</h3>
    ${repaired.length === 0 ? html`<p>No request or reply needed a repair.</p>` : html`<p>Where a server’s format strayed from the standard, it was repaired so as not to count against the model.</p>${items(repaired)}`}
    ${warned.length > 0 && html`<h3>Warnings</h3>${items(warned)}`}`
}

/** The request that runs the same evaluation again, on a server that has the same models. */
function requestOf({ suite, models, repetitions, selection, settings, budget }: Snapshot): Record<string, unknown> {
  return {
    suite: suite.id,
    models,
    repetitions,
    ...selection,
    ...settings,
    ...(budget !== null && { budgetUsd: toUsd(budget) }),
  }
}

function repeat(snapshot: Snapshot): Html {
  const fields = Object.entries(requestOf(snapshot))
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `  "${name}": ${JSON.stringify(value).replaceAll('","', '", "')}`)
  const body = `{\n${fields.join(',\n')}\n}`.replaceAll("'", String.raw`'\''`)
  const command = `curl "$ROSTRUM_URL/v1/evaluations" \\\n  -H "Authorization: Bearer $ROSTRUM_API_KEY" \\\n  -H "Content-Type: application/json" -d '${body}'`
  const block = html`<pre tabindex="0"><code>${command}</code></pre>`
  return html`<h3>Repeat it</h3>${command.length > 2000 ? disclosure('The request', block) : block}`
}

export function method({ snapshot, links }: Report): Section {
  const { download } = links
  const files =
    download &&
    (['csv', 'jsonl'] as const).map(
      (format) => html`<a href="${download(format)}" download>${format.toUpperCase()}</a>`,
    )
  const body = html`${settingsOf(snapshot)}
    <h3>Statistics</h3>
    <p>Repetitions and variants of one task tend to pass or fail together, so the task is the unit of evidence. A score’s interval is Agresti
      and Coull’s, on the number of independent trials that the tasks are worth. Two models are compared by an exact sign-flip test on their
      differences by task. No model wrote any of this report’s own text.</p>
    ${prices(snapshot)}${!snapshot.importedFrom && [repairs(snapshot), repeat(snapshot)]}
    ${files && html`<p class="needs-links">Every episode’s result is in one file, as ${join(files, ' or ')}.</p>`}`
  return { id: 'method', title: 'Method', body }
}
