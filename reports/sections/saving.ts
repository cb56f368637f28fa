import { LIMITS } from '../../src/core/limits.ts'
import { tasksNeeded } from '../../src/scoring/savings/margins.ts'
import type { ChosenDesign, Saving } from '../../src/scoring/savings/saving.ts'
import { createWords } from '../../src/scoring/savings/wording.ts'
import type { Interval } from '../../src/scoring/statistics.ts'
import type { Report, Section } from '../analysis.ts'
import { invalidIds, programOf, trainCommand } from '../commands.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { modelName, modelNames, nameOf } from '../components/labels.ts'
import { code, commandBlock, note, paragraph, sentences, strong } from '../components/prose.ts'
import { dataTable } from '../components/table.ts'
import { findSaving, modelsToChooseFrom } from '../saving.ts'

type Row = Omit<Saving['best'], 'model'> & { name: Content }

function singleModel(report: Report, { kind, models: [model] }: ChosenDesign): Html | null {
  return kind === 'single' && model ? modelName(report, model) : null
}

function comparison(report: Report, { best }: Saving, chosen: ChosenDesign): Html {
  const { format } = report
  const { saving: words, terms } = report.text
  const rows: Row[] = [
    { ...chosen, name: singleModel(report, chosen) ?? words.cascade },
    { ...best, name: modelName(report, best.model) },
  ]
  const perThousand = (usd: number): string => format.usd(1000 * usd)
  const range = ([low, high]: Interval, write: (end: number) => string): Html =>
    html`<div class="quiet">${format.between(write(low), write(high))}</div>`
  return dataTable(words.tableLabel, rows, [
    { title: words.choice, cell: (row) => row.name },
    {
      title: terms.score,
      cell: ({ score, interval }) => [format.percent(score), range(interval, (end) => format.rate(end, 1))],
      sort: ({ score }) => score,
    },
    {
      title: words.perThousand,
      cell: ({ costUsd, costInterval }) => [perThousand(costUsd), range(costInterval, perThousand)],
      sort: ({ costUsd }) => costUsd,
    },
  ])
}

function howItWorks(report: Report, { kind, models, asked = [] }: ChosenDesign): Html {
  const words = report.text.saving
  const together = kind === 'agree' ? 2 : 1
  const first = modelNames(report, models.slice(0, together))
  const later = models
    .slice(together)
    .map((model, index) => ({ name: modelName(report, model), share: asked[together + index] ?? 0 }))
  return sentences(kind === 'agree' ? words.untilAgreed(first) : words.untilAccepted(first), words.reached(later))
}

/** Takes the place of a command that could never work with these models' names. */
export function importAgain({ text, format }: Report, models: string[]): Html | null {
  const names = invalidIds(models)
  return names.length > 0 ? text.weights.invalidIds(format.list(names.map(code)), names.length) : null
}

function howToCreate(report: Report, chosen: ChosenDesign): Content {
  const words = report.text.saving
  const { importedFrom } = report.snapshot
  const command = createWords(chosen)
  if (!command) return null
  const obstacle = importAgain(report, chosen.models)
  return [
    paragraph(howItWorks(report, chosen), obstacle ?? (importedFrom ? words.createOnceRegistered : words.create)),
    !obstacle && commandBlock(`${programOf(report.snapshot)} ${command}`),
    chosen.kind === 'verify' && note(words.attempts),
    chosen.kind === 'agree' && importedFrom && note(words.importedAnswers),
  ]
}

function supported(report: Report, saving: Saving, chosen: ChosenDesign): Content {
  const words = report.text.saving
  const { best } = saving
  const finding = words.finding(singleModel(report, chosen), modelName(report, best.model), chosen)
  return [
    paragraph(strong(words.amount(best.costUsd - chosen.costUsd)), finding),
    comparison(report, saving, chosen),
    howToCreate(report, chosen),
    note(words.method(saving)),
  ]
}

function unsupported(report: Report, saving: Saving): Html {
  const { leads, noSaving } = report.text.saving
  const best = { ...saving.best, model: nameOf(report, saving.best.model) }
  return paragraph(strong(leads[saving.status === 'supported' ? 'none' : saving.status]), noSaving({ ...saving, best }))
}

/** Says which real models are not among those that a choice is made from. */
export function whoIsLeftOut(report: Report, models: string[]): Html {
  const words = report.text.weights
  const others = report.contenders.filter(({ model }) => !models.includes(model))
  return sentences(
    others.length > 0 && words.leftOut(modelNames(report, others), others.length),
    report.focus.some(({ rank }) => rank === null) && words.rankedOnly,
  )
}

function whatWasTried(report: Report, { tried }: Saving, models: string[]): Html {
  const { triedCascades, triedSingles } = report.text.saving
  return note(tried.some((kind) => kind !== 'single') ? triedCascades : triedSingles, whoIsLeftOut(report, models))
}

/** Fitting routers takes too long for a page. */
function tryRouters(report: Report, { independentTasks, within }: Saving, models: string[]): Content {
  if (independentTasks < tasksNeeded(within) || models.length > LIMITS.members) return null
  const { snapshot, text } = report
  const words = text.saving
  const obstacle = importAgain(report, models)
  if (obstacle) return paragraph(words.routerMayDoBetter, obstacle)
  return [
    paragraph(words.routerMayDoBetter, snapshot.importedFrom ? words.tryRoutersOnceRegistered : words.tryRouters),
    commandBlock(trainCommand(snapshot, models)),
  ]
}

export function savingSection(report: Report): Section | null {
  const models = modelsToChooseFrom(report)
  const saving = findSaving(report, models)
  if (!saving) return null
  const finding = saving.chosen ? supported(report, saving, saving.chosen) : unsupported(report, saving)
  const body = html`${finding}${whatWasTried(report, saving, models)}${tryRouters(report, saving, models)}`
  return { id: 'saving', title: report.text.saving.title, body }
}
