import type { ModelView } from '../api-types.ts'
import { confirmationPage, type Form, submitButton } from '../form.ts'
import type { ConsolePage } from '../viewer.ts'
import { under } from './facts.ts'

export function confirmCheck(model: ModelView, form: Form): ConsolePage {
  return confirmationPage(form, {
    ...under(model, `Check ${model.id}`),
    consequence: 'This asks the model for one tool call, and says what is wrong if anything is. The call is billed.',
    button: submitButton('Check'),
  })
}

export function confirmNewToken(model: ModelView, form: Form): ConsolePage {
  return confirmationPage(form, {
    ...under(model, `Give ${model.id} a new token?`),
    consequence: 'The old token stops working, and the device is disconnected until it comes back with the new one.',
    button: submitButton('Replace the token', 'danger'),
  })
}

export function confirmRemoval(model: ModelView, form: Form): ConsolePage {
  const trial = model.trial ? ' The reports of its trials are withdrawn.' : ''
  return confirmationPage(form, {
    ...under(model, `Remove ${model.id}?`),
    consequence: `Its settings and any stored key are deleted for good. Its results in evaluations and its calls stay.${trial}`,
    button: submitButton('Remove the model', 'danger'),
  })
}
