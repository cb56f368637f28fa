import { LIMITS } from '../../src/core/limits.ts'
import { formatRate } from '../../src/core/rates.ts'
import { tasksNeeded } from '../../src/scoring/savings/margins.ts'
import type { ChosenDesign, Saving } from '../../src/scoring/savings/saving.ts'
import { createCommand, explainNoSaving, inPoints, perThousand, shellWords } from '../../src/scoring/savings/wording.ts'
import type { Report, Section } from '../analysis.ts'
import { count, percent, proseList, signedPoints } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { modelLabel, modelList } from '../components/labels.ts'
import { dataTable } from '../components/table.ts'
import { findSaving, modelsToChooseFrom } from '../saving.ts'
import type { Snapshot } from '../snapshot.ts'

const LEADS = {
  too_few_tasks: 'Too few tasks to tell.',
  inconclusive: 'No saving is confirmed.',
  none: 'Nothing to gain.',
}

type Row = Omit<Saving['best'], 'model'> & { name: Content }

const command = (text: string): Html => html`<pre tabindex="0"><code>${text}</code></pre>`

function onceRegistered({ importedFrom }: Snapshot): Content {
  return importedFrom && ', once the models are registered under these names'
}

function comparison({ best }: Saving, chosen: ChosenDesign): Html {
  const name = chosen.kind === 'single' ? modelLabel(chosen.models[0] ?? '') : 'The cascade'
  const rows: Row[] = [
    { ...chosen, name },
    { ...best, name: modelLabel(best.model) },
  ]
  const withInterval = (value: string, ends: string[]): Html =>
    html`${value}<div class="quiet">${ends.join(' to ')}</div>`
  return dataTable('Held-out score and cost, with 95% intervals', rows, [
    { title: 'Choice', cell: (row) => row.name },
    {
      title: 'Score',
      cell: ({ score, interval }) =>
        withInterval(
          percent(score),
          interval.map((end) => formatRate(end, 1)),
        ),
      sort: ({ score }) => score,
    },
    {
      title: 'Per 1,000 tasks',
      cell: ({ costUsd, costInterval }) => withInterval(perThousand(costUsd), costInterval.map(perThousand)),
      sort: ({ costUsd }) => costUsd,
    },
  ])
}

function howItWorks({ kind, models, asked = [] }: ChosenDesign): Html {
  const together = kind === 'agree' ? 2 : 1
  const later = models
    .slice(together)
    .map((model, index) => html`${modelLabel(model)} on ${percent(asked[together + index] ?? 0)}`)
  const stop = kind === 'agree' ? 'two answers agree' : 'your check accepts a result'
  return html`It asks ${proseList(models.slice(0, together).map(modelLabel))} first, and goes on until ${stop}. It would have reached ${proseList(later)} of the tasks.`
}

function howToCreate({ snapshot }: Report, chosen: ChosenDesign): Content {
  const text = createCommand(chosen)
  if (!text) return null
  const attempts =
    chosen.kind === 'verify' &&
    html`<p class="note">Your application runs the check, and numbers its attempts in the header <code>x-rostrum-attempt</code>. Without that header the last member answers. The saving counts the check’s model calls, and not its time or computing.</p>`
  const imported =
    chosen.kind === 'agree' &&
    snapshot.importedFrom &&
    html`<p class="note">Each imported answer is taken as a model’s one reply. If they are the ends of an agent’s episodes, this saving does not carry over, because a cascade settles each step by itself.</p>`
  return html`<p>${howItWorks(chosen)} This command creates it${onceRegistered(snapshot)}:</p>${command(text)}${attempts}${imported}`
}

function supported(report: Report, saving: Saving, chosen: ChosenDesign): Html {
  const { best, tasks, within } = saving
  const { kind, models, costUsd, costShare, costShareInterval, difference, differenceInterval } = chosen
  const subject = kind === 'single' ? html`${modelLabel(models[0] ?? '')} alone` : 'A cascade'
  const points = differenceInterval.map((end) => signedPoints(end, 1)).join('\u00a0to\u00a0')
  return html`<p><strong>${perThousand(best.costUsd - costUsd)} per 1,000 tasks.</strong> ${subject} costs ${formatRate(costShare)}% of what ${modelLabel(best.model)} does
      (95% interval ${costShareInterval.map((end) => formatRate(end)).join('\u00a0to\u00a0')}%), and its score differs by ${signedPoints(difference, 1)} points (${points}).</p>
    ${comparison(saving, chosen)}
    ${howToCreate(report, chosen)}
    <p class="note">This is replayed from this evaluation’s episodes, at no cost, and holds for tasks like these. The choice aims to stay within ${inPoints(within)} of the best model.
      It was made five times, each without a fifth of the ${count(tasks, 'task')}, and the figures are from the tasks that were left out.</p>`
}

function whatWasTried(report: Report, { tried }: Saving, models: string[]): Html {
  const others = report.contenders.filter(({ model }) => !models.includes(model))
  const cascades = tried.some((kind) => kind !== 'single')
    ? 'Single models and cascades were tried.'
    : 'Only single models were tried. A cascade needs your own check, or three models with answers that can be compared.'
  const leftOut = others.length > 0 && html` Left out, as composite or of unknown cost: ${modelList(others)}.`
  return html`<p class="note">${cascades}${leftOut}</p>`
}

/** Fitting routers takes too long for a page. */
function tryRouters({ snapshot }: Report, { independentTasks, within }: Saving, models: string[]): Content {
  if (independentTasks < tasksNeeded(within) || models.length > LIMITS.members) return null
  return html`<p>A router, which reads each prompt, may do better. This command tries routers too, calls no model, and creates the simplest choice that held-out tasks support${onceRegistered(snapshot)}:</p>
    ${command(`rostrum train auto --new --evaluation ${snapshot.id} \\\n  --models ${shellWords(models)}`)}`
}

export function savingSection(report: Report): Section | null {
  const models = modelsToChooseFrom(report)
  const saving = findSaving(report, models)
  if (!saving) return null
  const { status, chosen } = saving
  const finding = chosen
    ? supported(report, saving, chosen)
    : html`<p><strong>${LEADS[status === 'supported' ? 'none' : status]}</strong> ${explainNoSaving(saving)}</p>`
  const body = html`${finding}${whatWasTried(report, saving, models)}${tryRouters(report, saving, models)}`
  return { id: 'saving', title: 'What you could save', body }
}
