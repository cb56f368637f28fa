// Forms, and the state that they are drawn from. Their fields are in fields.ts.

import { attributes, type Content, type Html, html } from '../components/html.ts'
import { withCode } from './parts.ts'
import type { ConsolePage, Subheading } from './viewer.ts'

export interface Form {
  csrf: string
  /** New for each drawing of the form, so that the server can tell a second post of it from the first. */
  nonce: string
  /** What was typed, or what the form starts with. */
  values: URLSearchParams
  /** Why the API refused it. Fields are named after the API's, so `param` names the one to mark. */
  error?: { message: string; param: string | null } | undefined
}

export type FormValues = Record<string, string | number | boolean | readonly string[] | null | undefined>

export function formValues(values: FormValues): URLSearchParams {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value ?? []].flat().flatMap((item): [string, string][] => (item === false ? [] : [[name, String(item)]])),
  )
  return new URLSearchParams(pairs)
}

export const ERROR_ID = 'form-error'

function errorSummary({ error }: Form): Content {
  return error && html`<p class="caution" id="${ERROR_ID}" role="alert">${withCode(error.message)}</p>`
}

export function hiddenField(name: string, value: string): Html {
  return html`<input type="hidden" name="${name}" value="${value}">`
}

export function submitButton(label: string, look: 'primary' | 'danger' | 'plain' = 'primary', step?: string): Html {
  return html`<button class="button ${look}"${attributes({ name: step && 'step', value: step })}>${label}</button>`
}

/** A form's last row: its button, and a way out. */
export function buttonRow(button: Html, back: string, backLabel = 'Cancel'): Html {
  return html`<div class="buttons">${button}<a href="${back}">${backLabel}</a></div>`
}

/** Without `action`, it posts to the page's own address. */
export function postForm(form: Form, content: Content, action?: string): Html {
  return html`<form class="stacked" method="post"${attributes({ action })}>${errorSummary(form)}
    ${hiddenField('csrf', form.csrf)}${hiddenField('nonce', form.nonce)}${content}</form>`
}

/** A button that posts at once, for an action that needs no confirmation. */
export function postButton({ csrf, nonce }: Pick<Form, 'csrf' | 'nonce'>, action: string, button: Html): Html {
  return html`<form class="single" method="post" action="${action}">${hiddenField('csrf', csrf)}${hiddenField('nonce', nonce)}${button}</form>`
}

/** Its fields go in the address, so that a filtered list can be bookmarked. */
export function filterForm(form: Form, fields: Content, label = 'Filter'): Html {
  return html`<form class="filters" role="search">${fields}${submitButton(label, 'plain')}</form>${errorSummary(form)}`
}

interface Confirmation extends Subheading {
  consequence: Content
  options?: Content
  button: Html
}

/** A page that says what an action will do, before it is done. */
export function confirmationPage(form: Form, { consequence, options, button, ...page }: Confirmation): ConsolePage {
  const content = html`<p>${consequence}</p>${options}${buttonRow(button, page.parent.href, 'Go back')}`
  return { ...page, body: postForm(form, content) }
}
