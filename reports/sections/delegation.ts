import type { Weights } from '../../src/core/preferences.ts'
import { weightsOf } from '../../src/core/preferences.ts'
import { NOTHING } from '../../src/core/rates.ts'
import type { Standing } from '../../src/scoring/leaderboard.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { evaluatedFacts, type Report, type Section } from '../analysis.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { modelColumn, modelName, modelNames, nameOf } from '../components/labels.ts'
import { paragraph, sentences } from '../components/prose.ts'
import { caution, dataTable, numberColumn } from '../components/table.ts'
import type { MemberUsage, ModelFacts } from '../snapshot.ts'
import type { ExpertShare } from '../text/en/routing.ts'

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

function named(report: Report, { experts, share, even }: DelegationShare): ExpertShare {
  return { names: modelNames(report, experts), experts: experts.length, share, even }
}

function usageTable(report: Report, id: string, work: MemberUsage[], experts: ModelFacts[]): Html {
  const { delegation: words, routers, terms } = report.text
  const { integer, percent, cost: formatCost, duration } = report.format
  const unused = experts.filter((expert) => !work.some((row) => row.id === expert.id && row.role === 'expert'))
  const idle = unused.map(({ id }): MemberUsage => ({ id, role: 'expert', calls: 0, cost: 0, meanLatencyMs: 0 }))
  const rows = ['conductor', 'expert', 'tool'].flatMap((role) => [...work, ...idle].filter((row) => row.role === role))
  const latency = ({ meanLatencyMs }: MemberUsage): number => meanLatencyMs
  return dataTable(routers.tableLabel(nameOf(report, id)), rows, [
    {
      title: words.modelOrTool,
      cell: (row) => html`${modelName(report, row.id)} <span class="tag">${terms.role(row.role)}</span>`,
    },
    numberColumn(terms.calls, ({ calls }) => calls, integer),
    { title: words.share, cell: ({ calls }) => percent(calls / callsOf(work)), sort: ({ calls }) => calls },
    {
      title: terms.cost,
      cell: ({ calls, cost }) => (calls > 0 ? formatCost(cost) : NOTHING),
      sort: ({ cost }) => cost,
    },
    { title: words.meanLatency, cell: (row) => (row.calls > 0 ? duration(latency(row)) : NOTHING), sort: latency },
  ])
}

/** How closely its calls followed the weights in the preferences. A free-text preference cannot be measured. */
function preferenceAdherence(report: Report, weights: Weights, work: MemberUsage[], experts: ModelFacts[]): Content {
  const words = report.text.delegation
  const { tools = {}, cost, latency } = weights
  const steps = work.filter(({ role }) => role !== 'conductor')
  const favoured = Object.keys(tools).filter((id) => tools[id])
  const followed = callsOf(steps.filter(({ id }) => favoured.includes(id)))
  const shareOfLowest = (measure: Measure): DelegationShare | undefined =>
    shareOf(extremesBy(experts, measure, Math.min), experts, work)
  const cheapest = cost > 0 && shareOfLowest(combinedPrice)
  const fastest = latency > 0 && shareOfLowest(({ id }) => steps.find((row) => row.id === id)?.meanLatencyMs)
  const remarks = [
    favoured.length > 0 && words.favoured(modelNames(report, favoured), followed, callsOf(steps)),
    cheapest && words.cheapest(named(report, cheapest)),
    fastest && words.fastest(named(report, fastest)),
  ].filter(Boolean)
  if (remarks.length === 0) return null
  return html`${paragraph(words.againstPreferences)}<ul>${remarks.map((remark) => html`<li>${remark}</li>`)}</ul>`
}

function orchestratorSummary(report: Report, orchestrator: ModelFacts): Html {
  const { id, conductor = '', work = [] } = orchestrator
  const weights = weightsOf(report.snapshot.settings.preferences ?? orchestrator.preferences)
  const experts = expertsOf(orchestrator, report.facts)
  const inRole = (role: MemberUsage['role']): number => callsOf(work.filter((row) => row.role === role))
  const steps = inRole('expert') + inRole('tool')
  const costliest = shareOf(extremesBy(experts, combinedPrice, Math.max), experts, work)
  const ownFamily = shareOf(sameFamily(report.facts.get(conductor), experts), experts, work)
  const words = report.text.delegation
  const remedy = weights.cost > 0 ? words.askedToSave : words.notAskedToSave
  const summary = paragraph(
    words.steps(modelName(report, conductor), inRole('expert'), inRole('tool')),
    costliest && words.toCostliest(named(report, costliest), costliest.calls / steps),
  )
  return html`<h3>${modelName(report, id)}</h3>${summary}
    ${costliest?.isBiased && caution(sentences(words.favoursCostliest(named(report, costliest)), remedy))}
    ${ownFamily?.isBiased && caution(words.favoursFamily(named(report, ownFamily)))}
    ${usageTable(report, id, work, experts)}${preferenceAdherence(report, weights, work, experts)}`
}

/** Calls of the evaluation's extra tools by the models without a conductor, which an orchestrator has to beat. */
function givenToolCalls(report: Report): Content {
  const { snapshot, leaderboard, facts, format } = report
  const { givenTools } = report.text.delegation
  const tools = [...new Set(snapshot.settings.tools)]
  const rows = leaderboard.filter(({ model, scripted }) => !scripted && !facts.get(model)?.conductor)
  if (tools.length === 0 || rows.length === 0) return null
  const columns = tools.map((tool) =>
    numberColumn(tool, ({ model }: Standing) => snapshot.totals.get(model)?.callsBy[tool] ?? 0, format.integer),
  )
  return html`<h3>${givenTools}</h3>${dataTable(givenTools, rows, [modelColumn(report), ...columns])}`
}

export function delegationSection(report: Report): Section | null {
  const orchestrators = evaluatedFacts(report).filter(({ work }) => work?.length)
  const parts = [...orchestrators.map((model) => orchestratorSummary(report, model)), givenToolCalls(report)]
  return parts.some(Boolean) ? { id: 'delegation', title: report.text.delegation.title, body: html`${parts}` } : null
}
