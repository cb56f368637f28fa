import { type Content, type Html, html } from '../components/html.ts'
import { caution } from '../components/table.ts'
import type { ModelView, TrialModel } from './api-types.ts'
import { checkbox, fieldRow, numberField, textField } from './fields.ts'
import { buttonRow, confirmationPage, type Form, type FormValues, postForm, submitButton } from './form.ts'
import { pathOf } from './paths.ts'
import type { ConsolePage, Subheading } from './viewer.ts'

const inPercent = (share: number): number => Number((share * 100).toPrecision(12))

function under({ id }: TrialModel, title: string): Subheading {
  return { section: 'trials', title, parent: { title: id, href: pathOf('trials', id) } }
}

/** It stops short of 100%, which is a promotion and has a page that shows the verdict. */
function shareField(form: Form, required = false): Html {
  const hint = 'The candidate’s part of new episodes, up to 99.'
  return numberField(form, {
    name: 'share',
    label: 'Share (%)',
    min: 0,
    max: 99,
    placeholder: '10',
    hint,
    required,
  })
}

function armFields(form: Form, models: ModelView[]): Content {
  const suggestions = models.filter(({ scripted, trial }) => !scripted && !trial).map(({ id }) => id)
  const hint = 'How far the candidate’s pass rate may fall short.'
  return [
    textField(form, {
      name: 'control',
      label: 'Control',
      hint: 'The model that does the job now.',
      required: true,
      suggestions,
    }),
    textField(form, {
      name: 'candidate',
      label: 'Candidate',
      hint: 'The model to try. If it has an error, the control answers.',
      required: true,
      suggestions,
    }),
    fieldRow(
      shareField(form),
      numberField(form, { name: 'within', label: 'Margin (points)', min: 0, max: 50, placeholder: '2', hint }),
    ),
  ]
}

export function renderNewTrialForm(models: ModelView[], form: Form): ConsolePage {
  const name = textField(form, {
    name: 'id',
    label: 'Name',
    required: true,
    hint: 'Your application asks for this as its model.',
  })
  const buttons = buttonRow(submitButton('Start the trial'), pathOf('trials'))
  return { section: 'trials', title: 'New trial', body: postForm(form, [name, armFields(form, models), buttons]) }
}

export function valuesOfNextTrial({ control, candidate, within, trial }: TrialModel): FormValues {
  const arms = trial.status === 'promoted' ? { control: candidate } : { control, candidate }
  return { ...arms, within: inPercent(within) }
}

export function renderNextTrialForm(
  { trial, models }: { trial: TrialModel; models: ModelView[] },
  form: Form,
): ConsolePage {
  const buttons = buttonRow(submitButton('Start the trial'), pathOf('trials', trial.id))
  return {
    ...under(trial, 'Start the next trial'),
    lead: 'It keeps this name, and starts without evidence. The present trial’s report stays at its link.',
    body: postForm(form, [armFields(form, models), buttons]),
  }
}

export const valuesOfShare = ({ share }: TrialModel): FormValues => ({ share: share < 1 && inPercent(share) })

export function renderTrialShareForm(model: TrialModel, form: Form): ConsolePage {
  return {
    ...under(model, 'Change the share'),
    lead: 'The evidence so far is kept, and episodes under way keep their arm.',
    body: postForm(form, [
      fieldRow(shareField(form, true)),
      buttonRow(submitButton('Save'), pathOf('trials', model.id)),
    ]),
  }
}

export function confirmPromotion(model: TrialModel, form: Form): ConsolePage {
  const { candidate, control, trial } = model
  const override = [
    caution(trial.summary.verdict),
    checkbox(form, { name: 'force', label: 'Promote it without a verdict' }),
  ]
  return confirmationPage(form, {
    ...under(model, `Promote ${candidate}?`),
    consequence: `It gets all new episodes in place of ${control}. You can roll back at any time.`,
    options: trial.verdict === 'undecided' ? override : html`<p>${trial.summary.verdict}</p>`,
    button: submitButton('Promote'),
  })
}

export function confirmTrialStop(model: TrialModel, form: Form): ConsolePage {
  const verb = model.trial.status === 'promoted' ? 'Roll back' : 'Stop'
  return confirmationPage(form, {
    ...under(model, `${verb} ${model.id}?`),
    consequence: `All new episodes go to ${model.control}. The evidence is kept, and a new share lets the trial go on.`,
    options: checkbox(form, { name: 'now', label: 'Also take the episodes under way from the candidate' }),
    button: submitButton(`${verb} the trial`, 'danger'),
  })
}

export function confirmTrialLink(model: TrialModel, form: Form): ConsolePage {
  return confirmationPage(form, {
    ...under(model, 'Replace the report’s link?'),
    consequence: 'The present link stops working, and so do those of earlier trials under this name.',
    button: submitButton('Replace the link', 'danger'),
  })
}
