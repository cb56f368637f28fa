// Labelled form fields. Each shows what was typed into it, and is marked if the API's error names it.

import { attributes, type Content, type Html, html } from '../components/html.ts'
import { ERROR_ID, type Form } from './form.ts'

interface Field {
  name: string
  label: string
  hint?: Content
  required?: boolean
}

interface TextField extends Field {
  type?: 'text' | 'search' | 'password' | 'url' | 'date'
  maxLength?: number
  placeholder?: string
  autocomplete?: string
  /** Values to suggest while typing. */
  suggestions?: readonly string[]
}

interface NumberField extends Field {
  min: number
  max: number
  isWhole?: boolean
  placeholder?: string
}

export interface Choice {
  value: string
  label: Content
  hint?: Content
}

/** The most that the API takes for any amount of money. */
export const MAX_USD = 1_000_000

const idOf = (name: string): string => `field-${name}`

function isInvalid({ error }: Form, name: string): boolean {
  return error?.param?.replace(/\[\d+\]$/, '') === name
}

function controlAttributes(form: Form, { name, hint, required }: Field): Html {
  const invalid = isInvalid(form, name)
  const descriptions = [invalid && ERROR_ID, hint && `${idOf(name)}-hint`].filter(Boolean).join(' ')
  return attributes({
    id: idOf(name),
    name,
    required,
    'aria-invalid': invalid && 'true',
    'aria-describedby': descriptions || undefined,
  })
}

function labelled({ name, label, hint }: Field, control: Html): Html {
  const id = idOf(name)
  return html`<div class="field"><label for="${id}">${label}</label>${control}${hint && html`<p class="hint" id="${id}-hint">${hint}</p>`}</div>`
}

export function textField(form: Form, field: TextField): Html {
  const { name, type = 'text', maxLength = 200, placeholder, autocomplete = 'off', suggestions } = field
  // A secret is never written into a page.
  const value = type === 'password' ? undefined : form.values.get(name)
  const list = suggestions && `${idOf(name)}-suggestions`
  const settings = attributes({ type, value, maxlength: type !== 'date' && maxLength, placeholder, autocomplete, list })
  const options = suggestions?.map((suggestion) => html`<option value="${suggestion}">`)
  const input = html`<input${controlAttributes(form, field)}${settings} autocapitalize="none" spellcheck="false">`
  return labelled(field, html`${input}${list && html`<datalist id="${list}">${options}</datalist>`}`)
}

export function numberField(form: Form, field: NumberField): Html {
  const { name, min, max, isWhole, placeholder } = field
  const settings = attributes({ value: form.values.get(name), min, max, step: isWhole ? 1 : 'any', placeholder })
  return labelled(field, html`<input type="number"${controlAttributes(form, field)}${settings}>`)
}

export function textArea(form: Form, field: Field & { maxLength: number; rows: number }): Html {
  const settings = attributes({ maxlength: field.maxLength, rows: field.rows })
  return labelled(
    field,
    html`<textarea${controlAttributes(form, field)}${settings}>\n${form.values.get(field.name)}</textarea>`,
  )
}

export function selectField(form: Form, field: Field, choices: readonly Choice[]): Html {
  const chosen = form.values.get(field.name)
  // A value from the address that is not on offer stays, so the form shows what the page was made from.
  const unlisted = chosen && !choices.some(({ value }) => value === chosen) ? [{ value: chosen, label: chosen }] : []
  const options = [...choices, ...unlisted].map(
    ({ value, label }) => html`<option${attributes({ value, selected: value === chosen })}>${label}</option>`,
  )
  return labelled(field, html`<select${controlAttributes(form, field)}>${options}</select>`)
}

function tickBox(
  type: 'checkbox' | 'radio',
  { name, required }: Field,
  { value, label, hint }: Choice,
  checked: boolean,
): Html {
  return html`<label class="choice"><input${attributes({ type, name, value, checked, required })}><span>${label} ${hint && html`<span class="hint">${hint}</span>`}</span></label>`
}

export function checkbox(form: Form, field: Field): Html {
  const { name, label, hint } = field
  return html`<div class="field">${tickBox('checkbox', field, { value: 'true', label, hint }, form.values.has(name))}</div>`
}

export function choiceGroup(form: Form, type: 'checkbox' | 'radio', field: Field, choices: readonly Choice[]): Html {
  const { name, label } = field
  const boxes = choices.map((choice) => tickBox(type, field, choice, form.values.getAll(name).includes(choice.value)))
  const marks = attributes({ class: isInvalid(form, name) ? 'field invalid' : 'field' })
  return html`<fieldset${marks}><legend>${label}</legend><div class="choice-list">${boxes}</div></fieldset>`
}

/** Short fields side by side, where there is room. */
export function fieldRow(...fields: Content[]): Html {
  return html`<div class="field-row${fields.length === 1 && ' of-one'}">${fields}</div>`
}

/** Fields that most people leave alone. They are open if any of those named has a value. */
export function moreFields(form: Form, summary: string, names: string[], fields: Content): Html {
  const open = names.some((name) => form.values.get(name) || isInvalid(form, name))
  return html`<details${attributes({ open })}><summary>${summary}</summary>${fields}</details>`
}

/** Choices for a filter, with one for no filter first. */
export function anyOf(label: string, values: readonly string[]): Choice[] {
  return [{ value: '', label }, ...values.map((value) => ({ value, label: value }))]
}
