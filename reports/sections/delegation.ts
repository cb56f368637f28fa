import { formatUsd, toUsd } from '../../src/core/money.ts'
import type { Weights } from '../../src/core/preferences.ts'
import { weightsOf } from '../../src/core/presets.ts'
import type { Report, Section } from '../analysis.ts'
import { count, duration, integer, list, NOTHING, percent } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { modelLabel } from '../components/labels.ts'
import { caution, table } from '../components/table.ts'
import type { MemberUsage, ModelFacts } from '../snapshot.ts'
import { callsOf, expertsOf, type Leaning, leaningTo, rateOf, sameFamily, topBy } from './delegation/shares.ts'

const names = (ids: string[]): Html => list(ids.map(modelLabel))

function lopsided({ share, even }: Leaning): string {
  return `${percent(share)} of its delegations, where an even spread would give ${percent(even)}`
}

function workTable(id: string, work: MemberUsage[], experts: ModelFacts[]): Html {
  const unused = experts.filter((expert) => !work.some((row) => row.id === expert.id && row.role === 'expert'))
  const idle = unused.map(
    (expert): MemberUsage => ({ id: expert.id, role: 'expert', calls: 0, cost: 0, meanLatencyMs: 0 }),
  )
  const rows = ['conductor', 'expert', 'tool'].flatMap((role) => [...work, ...idle].filter((row) => row.role === role))
  return table({
    label: `The calls of ${id}`,
    rows,
    columns: [
      { title: 'Model or tool', cell: (row) => html`${modelLabel(row.id)} <span class="tag">${row.role}</span>` },
      { title: 'Calls', cell: ({ calls }) => integer(calls), sort: ({ calls }) => calls },
      { title: 'Share', cell: ({ calls }) => percent(calls / callsOf(work)), sort: ({ calls }) => calls },
      {
        title: 'Cost',
        cell: ({ calls, cost }) => (calls > 0 ? formatUsd(toUsd(cost)) : NOTHING),
        sort: ({ cost }) => cost,
      },
      {
        title: 'Mean latency',
        cell: ({ calls, meanLatencyMs }) => (calls > 0 ? duration(meanLatencyMs) : NOTHING),
        sort: ({ meanLatencyMs }) => meanLatencyMs,
      },
    ],
  })
}

/** How far its calls went where the preferences pointed. A note in words cannot be measured. */
function adherence({ tools = {}, cost, latency }: Weights, work: MemberUsage[], experts: ModelFacts[]): Content {
  const steps = work.filter(({ role }) => role !== 'conductor')
  const favoured = Object.keys(tools).filter((id) => tools[id])
  const followed = callsOf(steps.filter(({ id }) => favoured.includes(id)))
  const least = (measure: (expert: ModelFacts) => number | undefined): Leaning | undefined => {
    const negated = (expert: ModelFacts): number | undefined => {
      const value = measure(expert)
      return value === undefined ? undefined : -value
    }
    return leaningTo(topBy(experts, negated), experts, work)
  }
  const cheapest = cost > 0 && least(rateOf)
  const fastest = latency > 0 && least(({ id }) => steps.find((row) => row.id === id)?.meanLatencyMs)
  const points = [
    favoured.length > 0 &&
      html`They favoured ${names(favoured)}, which took ${integer(followed)} of its ${count(callsOf(steps), 'step')}${followed > 0 && ` (${percent(followed / callsOf(steps))})`}.`,
    cheapest &&
      html`They put weight on cost, and the cheapest expert, ${names(cheapest.experts)}, took ${lopsided(cheapest)}.`,
    fastest &&
      html`They put weight on latency, and the fastest expert, ${names(fastest.experts)}, took ${lopsided(fastest)}.`,
  ].filter(Boolean)
  return (
    points.length > 0 && html`<p>Beside its preferences:</p><ul>${points.map((point) => html`<li>${point}</li>`)}</ul>`
  )
}

function conducted(report: Report, orchestrator: ModelFacts): Html {
  const { id, conductor = '', work = [] } = orchestrator
  const weights = weightsOf(report.snapshot.settings.preferences ?? orchestrator.preferences)
  const experts = expertsOf(orchestrator, report.facts)
  const inRole = (role: MemberUsage['role']): number => callsOf(work.filter((row) => row.role === role))
  const steps = inRole('expert') + inRole('tool')
  const dearest = leaningTo(topBy(experts, rateOf), experts, work)
  const kin = leaningTo(sameFamily(report.facts.get(conductor), experts), experts, work)
  const remedy = weights.cost > 0 ? 'The preferences asked it to save.' : 'No weight on cost asked it to do otherwise.'
  return html`<h3>${modelLabel(id)}</h3>
    <p>Its conductor, ${modelLabel(conductor)}, took ${count(steps, 'step')}: ${count(inRole('expert'), 'delegation')} and ${count(inRole('tool'), 'tool call')}.
      ${dearest && html`It sent ${percent(dearest.calls / steps)} of the steps to the dearest model, ${names(dearest.experts)}.`}</p>
    ${dearest?.marked && caution(html`The conductor favours the dearest model: ${names(dearest.experts)} took ${lopsided(dearest)}. ${remedy}`)}
    ${kin?.marked && caution(html`The conductor favours its own family: ${names(kin.experts)} took ${lopsided(kin)}.`)}
    ${workTable(id, work, experts)}${adherence(weights, work, experts)}`
}

/** The tools that an evaluation gave to plain models, which is the baseline that a conductor has to beat. */
function givenTools({ snapshot, leaderboard, facts }: Report): Content {
  const tools = [...new Set(snapshot.settings.tools)]
  const rows = leaderboard.filter(({ model, scripted }) => !scripted && facts.get(model)?.kind !== 'orchestrator')
  if (tools.length === 0 || rows.length === 0) return null
  const calls = (model: string, tool: string): number => snapshot.totals.get(model)?.callsBy[tool] ?? 0
  return html`<h3>Calls of the tools that every model had</h3>${table({
    label: 'Calls of the given tools',
    rows: rows.map(({ model }) => model),
    columns: [
      { title: 'Model', cell: modelLabel },
      ...tools.map((tool) => ({
        title: tool,
        cell: (model: string) => integer(calls(model, tool)),
        sort: (model: string) => calls(model, tool),
      })),
    ],
  })}`
}

export function delegation(report: Report): Section | null {
  const evaluated = report.leaderboard.flatMap(({ model }) => report.facts.get(model) ?? [])
  const parts = [
    ...evaluated.filter(({ work }) => work?.length).map((model) => conducted(report, model)),
    givenTools(report),
  ]
  return parts.some(Boolean) ? { id: 'delegation', title: 'Who did the work', body: html`${parts}` } : null
}
