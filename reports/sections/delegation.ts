import type { Weights } from '../../src/core/preferences.ts'
import { weightsOf } from '../../src/core/preferences.ts'
import { NOTHING } from '../../src/core/rates.ts'
import type { Standing } from '../../src/scoring/leaderboard.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { evaluatedFacts, type Report, type Section } from '../analysis.ts'
import { count, duration, formatCost, formatInteger, percent, proseList } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { MODEL_COLUMN, modelLabel } from '../components/labels.ts'
import { caution, dataTable, numberColumn } from '../components/table.ts'
import type { MemberUsage, ModelFacts } from '../snapshot.ts'

/** With fewer delegations than this, an uneven share says little. */
const MIN_DELEGATIONS = 10

/** The share of a conductor's delegations that some experts took, compared with an even spread. */
interface DelegationShare {
  experts: string[]
  calls: number
  share: number
  /** Their share if each expert had been called as often. */
  even: number
  /** The share is at least halfway from even to all. */
  isBiased: boolean
}

/** The models that could take a delegation: a router or an orchestrator among the experts stands for its own. */
function expertsOf({ members = [] }: ModelFacts, facts: Map<string, ModelFacts>): ModelFacts[] {
  const known = members.flatMap((id) => facts.get(id) ?? [])
  return [...new Set(known.flatMap((member) => (member.members ? expertsOf(member, facts) : [member])))]
}

function callsOf(work: MemberUsage[]): number {
  return sum(work.map(({ calls }) => calls))
}

/** Undefined where there was no choice to make: no delegation, or `chosen` is none or all of the experts. */
function shareOf(chosen: ModelFacts[], experts: ModelFacts[], work: MemberUsage[]): DelegationShare | undefined {
  const delegated = work.filter(({ role }) => role === 'expert')
  const all = callsOf(delegated)
  if (all === 0 || chosen.length === 0 || chosen.length === experts.length) return undefined
  const ids = chosen.map(({ id }) => id)
  const calls = callsOf(delegated.filter(({ id }) => ids.includes(id)))
  const [share, even] = [calls / all, chosen.length / experts.length]
  return { experts: ids, calls, share, even, isBiased: all >= MIN_DELEGATIONS && share >= (1 + even) / 2 }
}

type Measure = (expert: ModelFacts) => number | undefined

/** The experts with the lowest or the highest value, of those that have one. None, if no two values differ. */
function extremesBy(experts: ModelFacts[], measure: Measure, pick: typeof Math.max): ModelFacts[] {
  const values = experts.flatMap((expert) => measure(expert) ?? [])
  return new Set(values).size < 2 ? [] : experts.filter((expert) => measure(expert) === pick(...values))
}

/** One figure for a price: a million tokens in and a million out. */
function combinedPrice({ price }: ModelFacts): number | undefined {
  return price ? price.input + price.output : undefined
}

function sameFamily(conductor: ModelFacts | undefined, experts: ModelFacts[]): ModelFacts[] {
  const family = conductor?.family?.toLowerCase()
  return experts.filter((expert) => expert.id === conductor?.id || (family && expert.family?.toLowerCase() === family))
}

const names = (ids: string[]): Html => proseList(ids.map(modelLabel))

function describeShare({ share, even }: DelegationShare): string {
  return `${percent(share)} of its delegations, where an even spread would give ${percent(even)}`
}

function usageTable(id: string, work: MemberUsage[], experts: ModelFacts[]): Html {
  const unused = experts.filter((expert) => !work.some((row) => row.id === expert.id && row.role === 'expert'))
  const idle = unused.map(({ id }): MemberUsage => ({ id, role: 'expert', calls: 0, cost: 0, meanLatencyMs: 0 }))
  const rows = ['conductor', 'expert', 'tool'].flatMap((role) => [...work, ...idle].filter((row) => row.role === role))
  const latency = ({ meanLatencyMs }: MemberUsage): number => meanLatencyMs
  return dataTable(`The calls of ${id}`, rows, [
    { title: 'Model or tool', cell: (row) => html`${modelLabel(row.id)} <span class="tag">${row.role}</span>` },
    numberColumn('Calls', ({ calls }) => calls, formatInteger),
    { title: 'Share', cell: ({ calls }) => percent(calls / callsOf(work)), sort: ({ calls }) => calls },
    { title: 'Cost', cell: ({ calls, cost }) => (calls > 0 ? formatCost(cost) : NOTHING), sort: ({ cost }) => cost },
    { title: 'Mean latency', cell: (row) => (row.calls > 0 ? duration(latency(row)) : NOTHING), sort: latency },
  ])
}

/** How closely its calls followed the weights in the preferences. A free-text preference cannot be measured. */
function preferenceAdherence(weights: Weights, work: MemberUsage[], experts: ModelFacts[]): Content {
  const { tools = {}, cost, latency } = weights
  const steps = work.filter(({ role }) => role !== 'conductor')
  const favoured = Object.keys(tools).filter((id) => tools[id])
  const followed = callsOf(steps.filter(({ id }) => favoured.includes(id)))
  const shareOfLowest = (measure: Measure): DelegationShare | undefined =>
    shareOf(extremesBy(experts, measure, Math.min), experts, work)
  const cheapest = cost > 0 && shareOfLowest(combinedPrice)
  const fastest = latency > 0 && shareOfLowest(({ id }) => steps.find((row) => row.id === id)?.meanLatencyMs)
  const remarks = [
    favoured.length > 0 &&
      html`They favoured ${names(favoured)}, which took ${formatInteger(followed)} of its ${count(callsOf(steps), 'step')}${followed > 0 && ` (${percent(followed / callsOf(steps))})`}.`,
    cheapest &&
      html`They put weight on cost, and the cheapest expert, ${names(cheapest.experts)}, took ${describeShare(cheapest)}.`,
    fastest &&
      html`They put weight on latency, and the fastest expert, ${names(fastest.experts)}, took ${describeShare(fastest)}.`,
  ].filter(Boolean)
  if (remarks.length === 0) return null
  return html`<p>Compared with its preferences:</p><ul>${remarks.map((remark) => html`<li>${remark}</li>`)}</ul>`
}

function orchestratorSummary(report: Report, orchestrator: ModelFacts): Html {
  const { id, conductor = '', work = [] } = orchestrator
  const weights = weightsOf(report.snapshot.settings.preferences ?? orchestrator.preferences)
  const experts = expertsOf(orchestrator, report.facts)
  const inRole = (role: MemberUsage['role']): number => callsOf(work.filter((row) => row.role === role))
  const steps = inRole('expert') + inRole('tool')
  const costliest = shareOf(extremesBy(experts, combinedPrice, Math.max), experts, work)
  const ownFamily = shareOf(sameFamily(report.facts.get(conductor), experts), experts, work)
  const remedy = weights.cost > 0 ? 'The preferences asked it to save.' : 'No weight on cost asked it to do otherwise.'
  return html`<h3>${modelLabel(id)}</h3>
    <p>Its conductor, ${modelLabel(conductor)}, took ${count(steps, 'step')}: ${count(inRole('expert'), 'delegation')} and ${count(inRole('tool'), 'tool call')}.
      ${costliest && html`It sent ${percent(costliest.calls / steps)} of the steps to the most expensive model, ${names(costliest.experts)}.`}</p>
    ${costliest?.isBiased && caution(html`The conductor favours the most expensive model: ${names(costliest.experts)} took ${describeShare(costliest)}. ${remedy}`)}
    ${ownFamily?.isBiased && caution(html`The conductor favours its own family: ${names(ownFamily.experts)} took ${describeShare(ownFamily)}.`)}
    ${usageTable(id, work, experts)}${preferenceAdherence(weights, work, experts)}`
}

/** Calls of the evaluation's extra tools by the models without a conductor, which an orchestrator has to beat. */
function givenToolCalls({ snapshot, leaderboard, facts }: Report): Content {
  const tools = [...new Set(snapshot.settings.tools)]
  const rows = leaderboard.filter(({ model, scripted }) => !scripted && !facts.get(model)?.conductor)
  if (tools.length === 0 || rows.length === 0) return null
  const columns = tools.map((tool) =>
    numberColumn(tool, ({ model }: Standing) => snapshot.totals.get(model)?.callsBy[tool] ?? 0, formatInteger),
  )
  return html`<h3>Calls of the tools that every model had</h3>${dataTable('Calls of the given tools', rows, [MODEL_COLUMN, ...columns])}`
}

export function delegationSection(report: Report): Section | null {
  const orchestrators = evaluatedFacts(report).filter(({ work }) => work?.length)
  const parts = [...orchestrators.map((model) => orchestratorSummary(report, model)), givenToolCalls(report)]
  return parts.some(Boolean) ? { id: 'delegation', title: 'Who did the work', body: html`${parts}` } : null
}
