import { toUsd } from '../../src/core/money.ts'
import { DEFAULT_TIMEOUT_SECONDS, isRacing } from '../../src/core/plan.ts'
import { NOTHING } from '../../src/core/rates.ts'
import { isScripted } from '../../src/scoring/leaderboard.ts'
import { describeMargin } from '../../src/scoring/race/wording.ts'
import type { Report, Section } from '../analysis.ts'
import { count, formatCost, formatDate, formatInteger, proseList } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { modelLabel } from '../components/labels.ts'
import { dataTable, definitionList, disclosure } from '../components/table.ts'
import type { ModelFacts, Snapshot } from '../snapshot.ts'

const priceFormat = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD', maximumFractionDigits: 6 })
const CAP_HINT =
  'The most tokens in one reply. Where the default cap cut a reply in its reasoning, it was asked for again with a higher one'

const RANKING_STATISTICS =
  'A score’s interval is Agresti and Coull’s, on the number of independent trials that the tasks are worth. Two models are compared by an exact sign-flip test on their differences by task.'
const RACE_STATISTICS =
  'Each pair of models is compared by a sequential betting test on their differences by task, which stays valid however often it is looked at. Its threshold allows for the number of models.'

function spending({ spent, budget }: Snapshot): string {
  if (spent.cost === 0 && spent.unknownCalls > 0)
    return `Unknown, for ${formatInteger(spent.unknownCalls)} of ${count(spent.calls, 'call')}.`
  const parts = [
    `${spent.unknownCalls > 0 ? 'At least ' : ''}${formatCost(spent.cost)} in ${count(spent.calls, 'call')}`,
    budget !== null && `, of a budget of ${formatCost(budget)}`,
    '.',
    spent.unknownCalls > 0 && ` The cost of ${formatInteger(spent.unknownCalls)} of them is unknown.`,
    spent.estimatedCalls > 0 && ` The cost of ${formatInteger(spent.estimatedCalls)} of them is an estimate.`,
  ]
  return parts.filter(Boolean).join('')
}

function reusedOf({ reused }: Snapshot): Content {
  if (!reused?.episodes) return undefined
  return html`${count(reused.episodes, 'episode')} from <code>${reused.from}</code>, whose cost is not in what was spent here`
}

function raceOf({ race, settings }: Snapshot): Content {
  if (!race) return undefined
  const { extendedAfterWinner: winner } = race
  const extended = winner !== undefined && html`. ${modelLabel(winner)} won, and it was then extended to a full run`
  return html`Within ${describeMargin(race)} of the best, with the tasks shuffled by seed ${settings.seed}${extended}`
}

function settingsOf(snapshot: Snapshot): Html {
  const { suite, settings, spent, repetitions, createdAt, finishedAt, importedFrom } = snapshot
  const withCost = (model: string | undefined, cost: number | null): Content =>
    model && html`${modelLabel(model)}. Its cost, ${formatCost(cost)}, is charged to no model`
  const code = (value: unknown): Content => value !== undefined && html`<code>${JSON.stringify(value)}</code>`
  const [started, finished] = [formatDate(createdAt), formatDate(finishedAt ?? createdAt)]
  return definitionList([
    ['Evaluation', html`<code>${snapshot.id}</code>`],
    ['Suite', html`${suite.id}, version <code>${suite.version}</code>`],
    ['Dates', started === finished ? started : `${started} to ${finished}`],
    ['Repetitions', formatInteger(repetitions)],
    ['Race', raceOf(snapshot)],
    ['Variants', settings.variants && `${formatInteger(settings.variants)} of each task, from seed ${settings.seed}`],
    ['Turn limit', settings.maxTurns ?? suite.maxTurns],
    [
      'Time limit',
      suite.isProgram &&
        `${formatInteger(settings.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS)} s for each run of the program`,
    ],
    ['In place of', settings.replaces?.join(', ')],
    ['Imported from', importedFrom],
    ['Reused', reusedOf(snapshot)],
    ['Concurrency', !importedFrom && `${count(settings.concurrency, 'episode')} at a time`],
    ['Judge', withCost(settings.judge, spent.judge) || (!importedFrom && 'None: no model graded anything')],
    ['Simulated user', withCost(settings.user, spent.user)],
    ['Extra tools', settings.tools?.join(', ')],
    ['Preferences', code(settings.preferences)],
    ['Constraints', code(settings.constraints)],
    ['Spent', !importedFrom && spending(snapshot)],
  ])
}

function setupOf({ kindLabel, local, priceList, params = {}, members, conductor, policyVersion }: ModelFacts): string {
  const parts = [
    kindLabel,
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
  const models = all.filter(({ id }) => !isScripted(id))
  if (models.length === 0) return null
  const priceCell = ({ price, members }: ModelFacts, name: 'input' | 'cachedInput' | 'output'): string => {
    if (members) return NOTHING
    return price ? priceFormat.format(price[name] ?? price.input) : 'unknown'
  }
  const priced = dataTable('Models and prices', models, [
    { title: 'Model', cell: ({ id }) => modelLabel(id) },
    { title: 'Input', cell: (model) => priceCell(model, 'input') },
    { title: 'Cached input', cell: (model) => priceCell(model, 'cachedInput') },
    { title: 'Output', cell: (model) => priceCell(model, 'output') },
    { title: 'Output cap', hint: CAP_HINT, cell: ({ maxOutputTokens: cap }) => (cap ? formatInteger(cap) : NOTHING) },
    models.some((model) => setupOf(model) !== NOTHING) && { title: 'Setup', kind: 'text', cell: setupOf },
  ])
  const days = [...new Set(models.map(({ pricedAt = createdAt }) => formatDate(pricedAt)))]
  const lists = [...new Set(models.flatMap(({ priceList }) => priceList ?? []))]
  return html`<h3>Models and prices</h3>${priced}
    <p class="note">US dollars for a million tokens, as of ${proseList(days)}. ${lists.length > 0 && html`List prices are from ${proseList(lists)}.`}
    Where a provider reported a call’s cost, that figure was used.</p>${models.map(unpricedCalls)}`
}

/** A list item for each model that has any repairs, or any warnings. */
function countItems({ models, totals }: Snapshot, field: 'repairs' | 'warnings'): Html[] {
  return models.flatMap((model) => {
    const counts = Object.entries(totals.get(model)?.[field] ?? {})
    const texts = counts.map(([name, times]) => `${name.replaceAll('_', ' ')} (${formatInteger(times)}×)`)
    return texts.length > 0 ? [html`<li>${modelLabel(model)}: ${proseList(texts, 8)}</li>`] : []
  })
}

function repairs(snapshot: Snapshot): Html {
  const [repaired, warned] = [countItems(snapshot, 'repairs'), countItems(snapshot, 'warnings')]
  return html`<h3>Repairs</h3>
    ${repaired.length === 0 ? html`<p>No request or reply needed a repair.</p>` : html`<p>Where a server’s format strayed from the standard, it was repaired so as not to count against the model.</p><ul>${repaired}</ul>`}
    ${warned.length > 0 && html`<h3>Warnings</h3><ul>${warned}</ul>`}`
}

/** The request that runs the same evaluation again, on a server that has the same models. */
function repeatCommand(snapshot: Snapshot): Html {
  const { suite, models, repetitions, selection, settings, budget } = snapshot
  const race = isRacing(snapshot) ? snapshot.race : undefined
  const budgetUsd = toUsd(budget) ?? undefined
  const fields = Object.entries({ suite: suite.id, models, repetitions, ...selection, ...settings, race, budgetUsd })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `  "${name}": ${JSON.stringify(value).replaceAll('","', '", "')}`)
  const body = `{\n${fields.join(',\n')}\n}`.replaceAll("'", String.raw`'\''`)
  const command = `curl "$ROSTRUM_URL/v1/evaluations" \\\n  -H "Authorization: Bearer $ROSTRUM_API_KEY" \\\n  -H "Content-Type: application/json" -d '${body}'`
  const block = html`<pre tabindex="0"><code>${command}</code></pre>`
  return html`<h3>Repeat it</h3>${command.length > 2000 ? disclosure('The request', block) : block}`
}

/** A program, or a module's file, is on its author's machine. */
function repeatFromFiles(snapshot: Snapshot): Html {
  const { suite, models, repetitions, settings, budget } = snapshot
  const race = isRacing(snapshot) ? ` --race ${snapshot.race.within}` : ''
  const source = suite.isProgram ? `--run COMMAND${settings.verifies ? ' --verify COMMAND' : ''} --tasks FILE` : 'FILE'
  const limit = budget === null ? '' : ` --budget ${toUsd(budget)}`
  const command = `rostrum eval ${source} --id ${suite.id} \\\n  --model ${models.join(' ')} --repetitions ${repetitions}${race}${limit}`
  return html`<h3>Repeat it</h3>
    <p>It takes the author’s own ${suite.isProgram ? 'program and tasks' : 'module'}, and the settings above.</p>
    <pre tabindex="0"><code>${command}</code></pre>`
}

export function methodSection({ snapshot, links, race }: Report): Section {
  const fileLink = (format: 'csv' | 'jsonl'): Html =>
    html`<a href="${links.download?.(format)}" download>${format.toUpperCase()}</a>`
  const body = html`${settingsOf(snapshot)}
    <h3>Statistics</h3>
    <p>Repetitions and variants of one task tend to pass or fail together, so the task is the unit of evidence.
      ${race ? RACE_STATISTICS : RANKING_STATISTICS} No model wrote any of this report’s own text.</p>
    ${prices(snapshot)}${!snapshot.importedFrom && [repairs(snapshot), snapshot.hasInlineSuite ? repeatFromFiles(snapshot) : repeatCommand(snapshot)]}
    ${links.download && html`<p class="needs-links">Every episode’s result is in one file, as ${fileLink('csv')} or ${fileLink('jsonl')}.</p>`}`
  return { id: 'method', title: 'Method', body }
}
