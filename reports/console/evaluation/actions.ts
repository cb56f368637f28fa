// The forms that change an evaluation without spending anything.

import { formatUsd } from '../../../src/core/money.ts'
import { count } from '../../components/format.ts'
import type { Content } from '../../components/html.ts'
import { note } from '../../components/prose.ts'
import type { EvaluationView, OwnEvaluation } from '../api-types.ts'
import { textField } from '../fields.ts'
import { buttonRow, confirmationPage, type Form, postForm, submitButton } from '../form.ts'
import { abortOption } from '../jobs.ts'
import type { ConsolePage } from '../viewer.ts'
import { notesField, sharingFields, under } from './parts.ts'

function savingForm(evaluation: EvaluationView, form: Form, title: string, fields: Content): ConsolePage {
  const page = under(evaluation, title)
  return { ...page, body: postForm(form, [fields, buttonRow(submitButton('Save'), page.parent.href)]) }
}

export function renderDetailsForm(evaluation: EvaluationView, form: Form): ConsolePage {
  const name = textField(form, { name: 'name', label: 'Name', hint: 'The report’s title.' })
  return savingForm(evaluation, form, 'Name and notes', [name, notesField(form)])
}

export function renderShareForm(evaluation: OwnEvaluation, form: Form): ConsolePage {
  const warning =
    evaluation.reportUrl &&
    note('“No link” ends the present link for good. The other choices keep it, and change what it shows.')
  return savingForm(evaluation, form, 'Share the report', [sharingFields(form, evaluation.suiteIsPrivate), warning])
}

export function confirmNewLink(evaluation: EvaluationView, form: Form): ConsolePage {
  return confirmationPage(form, {
    ...under(evaluation, 'Replace the report’s link?'),
    consequence: 'The present link stops working for everyone who has it.',
    button: submitButton('Replace the link', 'danger'),
  })
}

export function confirmCancel(evaluation: EvaluationView, form: Form): ConsolePage {
  return confirmationPage(form, {
    ...under(evaluation, 'Cancel this evaluation?'),
    consequence:
      'It starts no more calls, and waits for those in flight. What is finished is kept, and you can extend it later to run the rest.',
    options: abortOption(form),
    button: submitButton('Cancel the evaluation', 'danger'),
  })
}

export function confirmDelete(evaluation: EvaluationView, form: Form): ConsolePage {
  const { progress, costUsd } = evaluation
  const paid = costUsd ? ` They cost ${formatUsd(costUsd)}, which stays in the ledger.` : ''
  return confirmationPage(form, {
    ...under(evaluation, 'Delete this evaluation?'),
    consequence: `Its report and its ${count(progress.finished, 'episode')} are deleted for good.${paid}`,
    button: submitButton('Delete the evaluation', 'danger'),
  })
}
