// The forms that add an endpoint or a device, and that change a model.

import { EXAMPLE_MODELS } from '../../../src/core/example-models.ts'
import { type Content, type Html, html } from '../../components/html.ts'
import { note } from '../../components/prose.ts'
import type { ModelView } from '../api-types.ts'
import { anyOf, checkbox, fieldRow, moreFields, numberField, selectField, textField } from '../fields.ts'
import { buttonRow, type Form, type FormValues, postForm, submitButton } from '../form.ts'
import { pathOf } from '../paths.ts'
import type { ConsolePage } from '../viewer.ts'
import { isLeaf, under } from './facts.ts'

const TEXT_SETTINGS = ['label', 'baseUrl', 'model', 'protocol', 'maxConcurrency', 'timeoutSeconds']
const CACHE_RATES = ['price.cachedInput', 'price.cacheWrite', 'price.cacheWrite1h']

function rateField(form: Form, rate: string, label: string): Html {
  return numberField(form, { name: `price.${rate}`, label, min: 0, max: 100_000 })
}

function labelField(form: Form): Html {
  return textField(form, { name: 'label', label: 'Label', maxLength: 100, hint: 'Its name in reports. Optional.' })
}

function endpointFields(form: Form, hasKey: boolean): Content {
  const wasTyped = Boolean(form.values.get('apiKey'))
  const usualHint = hasKey
    ? 'Leave it blank to keep the stored one. A new address drops that.'
    : 'Stored encrypted, and never shown again.'
  const keyHint = wasTyped ? html`<strong>Enter it again:</strong> a key is never written into a page.` : usualHint
  return [
    textField(form, {
      name: 'baseUrl',
      label: 'Base URL',
      type: 'url',
      maxLength: 2000,
      hint: 'Such as http://localhost:8080/v1. A provider’s id needs none.',
    }),
    textField(form, {
      name: 'apiKey',
      label: 'API key',
      type: 'password',
      maxLength: 8000,
      autocomplete: 'new-password',
      hint: keyHint,
      required: wasTyped,
    }),
    checkbox(form, { name: 'local', label: 'I run it myself', hint: 'It is then free unless you give it a price.' }),
  ]
}

function leafFields(form: Form, kind: string, hasKey = false): Content {
  const unpriced = kind === 'device' ? 'Left blank, it is free.' : 'Left blank, a provider’s model has its list price.'
  const further = [
    fieldRow(
      rateField(form, 'cachedInput', 'Cached input'),
      rateField(form, 'cacheWrite', 'Cache write'),
      rateField(form, 'cacheWrite1h', 'Cache write, an hour'),
    ),
    fieldRow(
      selectField(form, { name: 'protocol', label: 'Protocol' }, anyOf('Default', ['chat', 'responses', 'messages'])),
      numberField(form, {
        name: 'maxConcurrency',
        label: 'Calls at a time',
        min: 1,
        max: 1000,
        isWhole: true,
        placeholder: kind === 'device' ? '1' : 'Any',
      }),
      numberField(form, { name: 'timeoutSeconds', label: 'Timeout (seconds)', min: 0.1, max: 86_400 }),
    ),
  ]
  return [
    kind === 'endpoint' && endpointFields(form, hasKey),
    textField(form, {
      name: 'model',
      label: 'Name upstream',
      maxLength: 500,
      hint: 'What its own server calls it, if that is not the id.',
    }),
    labelField(form),
    html`<fieldset class="field"><legend>Price, in USD for a million tokens</legend>
      ${fieldRow(rateField(form, 'input', 'Input'), rateField(form, 'output', 'Output'))}<p class="hint">${unpriced}</p></fieldset>`,
    moreFields(
      form,
      'Cache prices, protocol and limits',
      [...CACHE_RATES, 'protocol', 'maxConcurrency', 'timeoutSeconds'],
      further,
    ),
  ]
}

const NEW_MODELS = {
  endpoint: {
    title: 'Add an endpoint',
    lead: 'A model behind a URL: a provider’s, or a server of your own.',
    idHint: html`What requests and evaluations call it. One such as <code>${EXAMPLE_MODELS.small}</code> also sets the provider’s address and price.`,
  },
  device: {
    title: 'Add a device',
    lead: 'A machine of yours that dials in, so it opens no port. The next page has the command that connects it.',
    idHint: html`What requests and evaluations call it, such as <code>jetson</code>.`,
  },
}

export function renderNewModelForm(kind: keyof typeof NEW_MODELS, form: Form): ConsolePage {
  const { title, lead, idHint } = NEW_MODELS[kind]
  const id = textField(form, { name: 'id', label: 'Id', required: true, hint: idHint })
  const buttons = buttonRow(submitButton(`Add the ${kind}`), pathOf('models'))
  return { section: 'models', title, lead, body: postForm(form, [id, leafFields(form, kind), buttons]) }
}

export function valuesOfModel(model: ModelView): FormValues {
  // A list price stays out of the form, or saving would fix it at today's.
  const rates = Object.entries((model.priceSource === 'set' && model.price) || {})
  return {
    ...Object.fromEntries(TEXT_SETTINGS.map((name) => [name, String(model[name] ?? '')])),
    ...Object.fromEntries(rates.map(([rate, usd]) => [`price.${rate}`, usd])),
    local: model.local === true,
  }
}

export function renderModelForm(model: ModelView, form: Form): ConsolePage {
  const page = under(model, `Edit ${model.id}`)
  const fields = isLeaf(model)
    ? leafFields(form, model.kind, model.hasApiKey)
    : [labelField(form), note(html`<code>rostrum models change</code> changes its members and its other settings.`)]
  return { ...page, body: postForm(form, [fields, buttonRow(submitButton('Save'), page.parent.href)]) }
}
