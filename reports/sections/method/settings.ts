import type { Nano } from '../../../src/core/money.ts'
import { DEFAULT_TIMEOUT_SECONDS } from '../../../src/core/plan.ts'
import type { Report } from '../../analysis.ts'
import type { Content, Html } from '../../components/html.ts'
import { modelName } from '../../components/labels.ts'
import { code, sentences } from '../../components/prose.ts'
import { definitionList } from '../../components/table.ts'

function spending({ snapshot: { spent, budget }, text: { method: words } }: Report): Content {
  if (spent.cost === 0 && spent.unknownCalls > 0) return words.spentUnknown(spent)
  return sentences(
    words.spent(spent, budget),
    spent.unknownCalls > 0 && words.unknownCalls(spent.unknownCalls),
    spent.estimatedCalls > 0 && words.estimatedCalls(spent.estimatedCalls),
  )
}

function raceOf(report: Report): Content {
  const { race, settings } = report.snapshot
  if (!race) return undefined
  const words = report.text.method
  const { within, extendedAfterWinner: winner } = race
  return sentences(words.race(within, settings.seed), winner !== undefined && words.extended(modelName(report, winner)))
}

export function settingsOf(report: Report): Html {
  const { snapshot, format, text } = report
  const { suite, settings, spent, repetitions, createdAt, importedFrom, reused } = snapshot
  const words = text.method
  const { terms } = words
  const withCost = (model: string | undefined, cost: Nano | null): Content =>
    model && words.overhead(modelName(report, model), cost)
  const json = (value: unknown): Content => value !== undefined && code(JSON.stringify(value))
  const finishedAt = snapshot.finishedAt ?? createdAt
  const isOneDay = format.date(createdAt) === format.date(finishedAt)
  return definitionList([
    [terms.evaluation, code(snapshot.id)],
    [terms.suite, words.suite(suite.id, code(suite.version))],
    [terms.dates, isOneDay ? format.date(createdAt) : words.period(createdAt, finishedAt)],
    [terms.repetitions, format.integer(repetitions)],
    [terms.race, raceOf(report)],
    [terms.variants, settings.variants && words.variants(settings.variants, settings.seed)],
    [terms.turnLimit, settings.maxTurns ?? suite.maxTurns],
    [terms.timeLimit, suite.isProgram && words.timeLimit(settings.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS)],
    [terms.replaces, settings.replaces?.join(', ')],
    [terms.importedFrom, importedFrom && text.terms.builtIn(importedFrom)],
    [terms.reused, reused?.episodes ? words.reused(reused.episodes, code(reused.from)) : undefined],
    [terms.concurrency, !importedFrom && words.concurrency(settings.concurrency)],
    [terms.judge, withCost(settings.judge, spent.judge) || (!importedFrom && words.noJudge)],
    [terms.user, withCost(settings.user, spent.user)],
    [terms.tools, settings.tools?.join(', ')],
    [terms.preferences, json(settings.preferences)],
    [terms.constraints, json(settings.constraints)],
    [terms.spent, !importedFrom && spending(report)],
  ])
}
