import { NOTHING } from '../../src/core/rates.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { evaluatedFacts, type Report, type Section } from '../analysis.ts'
import { count, formatCost, formatInteger, percent } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { modelLabel } from '../components/labels.ts'
import { caution, dataTable, numberColumn } from '../components/table.ts'
import type { ModelFacts } from '../snapshot.ts'

function trainingOverlapNote({ id, trainedOn }: ModelFacts, tasks: number): Content {
  if (!trainedOn) return null
  const of = `of these ${count(tasks, 'task')}`
  if (trainedOn.same > 0) {
    return caution(
      html`${modelLabel(id)} was trained on ${formatInteger(trainedOn.same)} ${of}, so its score here flatters it. Evaluate it on other tasks, or on variants with another seed.`,
    )
  }
  if (trainedOn.related === 0) return null
  return html`<p class="note">It learnt from other variants of ${formatInteger(trainedOn.related)} ${of}, and from none that ran here. Its score holds for tasks of these kinds.</p>`
}

function callsTable(report: Report, router: ModelFacts): Html {
  const totals = report.snapshot.totals.get(router.id)
  const calls = new Map(Object.entries(totals?.callsBy ?? {}))
  const costs = new Map(Object.entries(totals?.costBy ?? {}))
  const isLeaf = (model: string): boolean => !report.facts.get(model)?.members
  const callsOf = (model: string): number => calls.get(model) ?? 0
  const models = new Set([...calls.keys(), ...(router.members ?? []).filter(isLeaf)])
  const rows = [...models].sort((a, b) => callsOf(b) - callsOf(a))
  const all = sum(calls.values())
  const costOf = (model: string): number | null =>
    report.facts.get(model)?.price === null && !costs.get(model) ? null : (costs.get(model) ?? 0)
  // A model that was priced in mid-run has a price, but its earlier calls have no cost.
  const hasUnknown = report.leaderboard.find(({ model }) => model === router.id)?.costPerRunUsd === null
  const costCell = (model: string): string => {
    if (callsOf(model) === 0) return NOTHING
    const cost = costOf(model)
    return `${hasUnknown && cost !== null ? 'at least ' : ''}${formatCost(cost)}`
  }
  return dataTable(`The calls of ${router.id}`, rows, [
    { title: 'Model', cell: modelLabel },
    { title: 'Share of calls', cell: (model) => (all > 0 ? percent(callsOf(model) / all) : NOTHING), sort: callsOf },
    numberColumn('Calls', callsOf, formatInteger),
    { title: 'Cost', cell: costCell, sort: costOf },
  ])
}

const CASCADE_RULES = {
  agree: 'asked its members in turn at each step, until two agreed',
  verify: 'had its members play each episode in turn, until the check accepted one',
}

function howItChose({ accept, policyVersion }: ModelFacts): string {
  if (accept) return `${CASCADE_RULES[accept]}. Its cost includes the replies that it did not use`
  const policy = policyVersion
    ? `with version ${policyVersion} of its policy`
    : 'untrained, by prices and earlier results'
  return `chose a model for each turn, ${policy}`
}

export function routersSection(report: Report): Section | null {
  const parts = evaluatedFacts(report)
    .filter(({ members, conductor }) => members && !conductor)
    .map(
      (router) => html`<p>${modelLabel(router.id)} ${howItChose(router)}.</p>
        ${trainingOverlapNote(router, report.tasks.length)}${callsTable(report, router)}`,
    )
  return parts.length > 0 ? { id: 'routing', title: 'Where the calls went', body: html`${parts}` } : null
}
