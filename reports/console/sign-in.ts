import { html } from '../components/html.ts'
import { commandBlock } from '../components/prose.ts'
import { textField } from './fields.ts'
import { type Form, hiddenField, postForm, submitButton } from './form.ts'
import { renderSignedOutPage } from './frame.ts'
import { SIGN_IN } from './paths.ts'

export function renderSignIn(form: Form, notice?: string): Promise<string> {
  const fields = [
    hiddenField('next', form.values.get('next') ?? ''),
    textField(form, {
      name: 'key',
      label: 'Key',
      type: 'password',
      required: true,
      maxLength: 8000,
      autocomplete: 'current-password',
    }),
    html`<div class="buttons">${submitButton('Sign in')}</div>`,
  ]
  const body = html`${postForm(form, fields, SIGN_IN)}
    <section><h2>No key at hand?</h2>
    <p>On the server’s machine, this prints a link that signs you in:</p>${commandBlock('rostrum console')}
    <p class="note">In a clone, write <code>npm start -- console</code>. A local server’s admin key is in
    <code>.rostrum/admin-key</code>. For programs, <a href="/openapi.json">openapi.json</a> describes the API.</p></section>`
  const lead = 'The console shows and does only what your key may.'
  return renderSignedOutPage({ title: 'Sign in', lead, body }, notice)
}

export function renderLinkConfirmation(form: Form): Promise<string> {
  const lead = 'This link signs you in as the key that made it. Go on only if you made it, or trust whoever sent it.'
  return renderSignedOutPage({ title: 'Sign in with this link', lead, body: postForm(form, submitButton('Sign in')) })
}
