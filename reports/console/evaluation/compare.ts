import { formatUsd } from '../../../src/core/money.ts'
import { NOTHING, signedPoints } from '../../../src/core/rates.ts'
import { count, percent, proseList } from '../../components/format.ts'
import { type Content, type Html, html } from '../../components/html.ts'
import { taskText } from '../../components/labels.ts'
import { note } from '../../components/prose.ts'
import { caution, dataTable, numberColumn } from '../../components/table.ts'
import type { EvaluationComparison, EvaluationSummary, ModelComparison } from '../api-types.ts'
import { checkbox, selectField } from '../fields.ts'
import { type Form, filterForm } from '../form.ts'
import { badge, emptyState, link, linkButton, statistics } from '../parts.ts'
import { pathOf, withQuery } from '../paths.ts'
import type { ConsolePage } from '../viewer.ts'
import { evaluationTitle } from './parts.ts'

const MAX_CHANGES_SHOWN = 100

function choiceForm(evaluations: EvaluationSummary[], form: Form): Html {
  const named = evaluations.map((evaluation) => ({
    value: evaluation.id,
    label: `${evaluationTitle(evaluation)} (${evaluation.createdAt.slice(0, 16).replace('T', ' ')})`,
  }))
  const choices = [{ value: '', label: 'Choose one' }, ...named]
  const fields = [
    selectField(form, { name: 'base', label: 'Before', required: true }, choices),
    selectField(form, { name: 'head', label: 'After', required: true }, choices),
    checkbox(form, { name: 'subset', label: 'Their tasks differ on purpose' }),
  ]
  return filterForm(form, fields, 'Compare')
}

function changeTable({ model, changes }: ModelComparison, head: string): Content {
  if (changes.length === 0) return note('No task passes more or less often than before.')
  const episodesOf = (task: string): string => withQuery(pathOf('evaluations', head, 'episodes'), { model, task })
  const table = dataTable(`Tasks that changed for ${model}`, changes.slice(0, MAX_CHANGES_SHOWN), [
    { title: 'Task', cell: ({ task }) => link(taskText(task, 60), episodesOf(task)) },
    {
      title: 'Change',
      cell: ({ baseRate, headRate }) => (headRate < baseRate ? badge('worse', 'broke') : badge('better', 'fixed')),
    },
    numberColumn('Before', ({ baseRate }) => baseRate, percent),
    numberColumn('After', ({ headRate }) => headRate, percent),
  ])
  const rest = changes.length - MAX_CHANGES_SHOWN
  return [
    table,
    rest > 0 && note(html`And ${count(rest, 'more task')}, which <code>rostrum compare --json</code> lists.`),
  ]
}

function modelSection(comparison: ModelComparison, head: string): Html {
  const {
    model,
    baseModel,
    verdict,
    tasks,
    baseScore,
    headScore,
    difference,
    interval,
    baseCostUsd,
    headCostUsd,
    costRatio,
  } = comparison
  const title = model === baseModel ? model : `${baseModel} → ${model}`
  if (tasks === 0) {
    return html`<section><h2>${title}</h2><p>The two evaluations share no task that both have a grade for, so there is nothing to compare.</p></section>`
  }
  const range = interval && `95% interval: ${signedPoints(interval[0], 1)} to ${signedPoints(interval[1], 1)}`
  const figures = statistics([
    ['Score', `${percent(baseScore)} → ${percent(headScore)}`, `on ${count(tasks, 'shared task')}`],
    ['Difference', difference === null ? NOTHING : `${signedPoints(difference, 1)} points`, range],
    [
      'Episode cost',
      costRatio === null ? NOTHING : `${costRatio.toFixed(2)}×`,
      `${formatUsd(baseCostUsd)} → ${formatUsd(headCostUsd)}`,
    ],
  ])
  return html`<section><h2>${title} ${badge(verdict)}</h2>${figures}${changeTable(comparison, head)}</section>`
}

function results({ data, problems, warnings }: EvaluationComparison, head: string): Content {
  const textOf = ({ message, names }: EvaluationComparison['problems'][number]): Html =>
    html`${message}${names.length > 0 && html` (${proseList(names, 6)})`}`
  return [
    problems.map((problem) => caution(textOf(problem))),
    warnings.map((warning) => note(textOf(warning))),
    data.map((comparison) => modelSection(comparison, head)),
    data.some(({ verdict, tasks }) => verdict === 'undecided' && tasks > 0) &&
      note('“Undecided” means that the tasks cannot tell the difference from chance.'),
  ]
}

export function renderComparison(
  evaluations: EvaluationSummary[],
  form: Form,
  comparison?: EvaluationComparison,
): ConsolePage {
  const tooFew = emptyState(
    'Nothing to compare yet',
    'Evaluate a suite again after you change a prompt, a tool or a model. This page then shows which tasks broke, and which were fixed.',
    linkButton('Back to the evaluations', pathOf('evaluations')),
  )
  return {
    section: 'evaluations',
    title: 'Compare two evaluations',
    lead: 'Task by task. Models are matched by name, unless each side has just one.',
    body:
      evaluations.length < 2
        ? tooFew
        : [choiceForm(evaluations, form), comparison && results(comparison, form.values.get('head') ?? '')],
  }
}
