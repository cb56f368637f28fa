import { LIMITS } from '../../../src/core/limits.ts'
import { formatUsd } from '../../../src/core/money.ts'
import type { EvaluationView, ModelView } from '../api-types.ts'
import { checkbox, fieldRow, MAX_USD, moreFields, numberField } from '../fields.ts'
import { buttonRow, type Form, postForm, submitButton } from '../form.ts'
import type { ConsolePage } from '../viewer.ts'
import { modelFields, taskFields, under } from './parts.ts'

export function renderExtendForm(
  { evaluation, models }: { evaluation: EvaluationView; models: ModelView[] },
  form: Form,
): ConsolePage {
  const page = under(evaluation, 'Extend the evaluation')
  const hasBudget = evaluation.budgetUsd !== null
  const budgetHint = `It counts what is spent already: ${formatUsd(evaluation.costUsd)}.`
  const fields = [
    modelFields(
      form,
      'Add models',
      models.filter(({ id }) => !evaluation.models.includes(id)),
    ),
    fieldRow(
      numberField(form, {
        name: 'budgetUsd',
        label: 'Total budget (USD)',
        min: 0,
        max: MAX_USD,
        placeholder: hasBudget ? 'Unchanged' : 'None',
        hint: budgetHint,
      }),
      numberField(form, {
        name: 'repetitions',
        label: 'Total repetitions',
        min: evaluation.repetitions,
        max: LIMITS.episodesPerEvaluation,
        isWhole: true,
      }),
    ),
    hasBudget && checkbox(form, { name: 'removeBudget', label: 'Remove the budget' }),
    moreFields(form, 'Add tasks', ['split', 'tasks'], taskFields(form, 'A split whose tasks to add.')),
    buttonRow(submitButton('Show the estimate'), page.parent.href),
  ]
  const lead = 'It runs what you add, and any episode that is missing or ended in an error. Your key pays.'
  return { ...page, lead, body: postForm(form, fields) }
}
