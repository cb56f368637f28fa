import { NOTHING } from '../../src/core/rates.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { evaluatedFacts, type Report, type Section } from '../analysis.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { modelName, nameOf } from '../components/labels.ts'
import { note, paragraph } from '../components/prose.ts'
import { caution, dataTable, numberColumn } from '../components/table.ts'
import type { ModelFacts } from '../snapshot.ts'

function trainingOverlapNote(report: Report, { id, trainedOn }: ModelFacts): Content {
  if (!trainedOn) return null
  const words = report.text.routers
  const tasks = report.tasks.length
  if (trainedOn.same > 0) return caution(words.trainedOnThese(modelName(report, id), trainedOn.same, tasks))
  return trainedOn.related > 0 && note(words.trainedOnVariants(trainedOn.related, tasks))
}

function callsTable(report: Report, router: ModelFacts): Html {
  const { format } = report
  const { routers: words, terms } = report.text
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
    return hasUnknown && cost !== null ? words.atLeast(cost) : format.cost(cost)
  }
  const shareCell = (model: string): string => (all > 0 ? format.percent(callsOf(model) / all) : NOTHING)
  return dataTable(words.tableLabel(nameOf(report, router.id)), rows, [
    { title: terms.model, cell: (model) => modelName(report, model) },
    { title: words.shareOfCalls, cell: shareCell, sort: callsOf },
    numberColumn(terms.calls, callsOf, format.integer),
    { title: terms.cost, cell: costCell, sort: costOf },
  ])
}

function howItChose(report: Report, { id, accept, policyVersion }: ModelFacts): Html {
  const words = report.text.routers
  const name = modelName(report, id)
  if (accept) return accept === 'agree' ? words.agreeing(name) : words.verifying(name)
  return policyVersion ? words.trained(name, policyVersion) : words.untrained(name)
}

export function routersSection(report: Report): Section | null {
  const parts = evaluatedFacts(report)
    .filter(({ members, conductor }) => members && !conductor)
    .map((router) => [
      paragraph(howItChose(report, router)),
      trainingOverlapNote(report, router),
      callsTable(report, router),
    ])
  return parts.length > 0 ? { id: 'routing', title: report.text.routers.title, body: html`${parts}` } : null
}
