import { DEFAULT_RECORD_DAYS } from '../../src/core/live-episode.ts'
import { type Content, html } from '../components/html.ts'
import type { KeyView, Scope } from './api-types.ts'
import { checkbox, choiceGroup, fieldRow, MAX_USD, moreFields, numberField, selectField, textField } from './fields.ts'
import { buttonRow, confirmationPage, type Form, type FormValues, postForm, submitButton } from './form.ts'
import { budgetPeriodText } from './key-names.ts'
import { costAgainst, linkButton, moment } from './parts.ts'
import { pathOf, withQuery } from './paths.ts'
import type { ConsolePage, Viewer } from './viewer.ts'

const SCOPE_HINTS: Record<Scope, string> = {
  chat: 'Call models through the proxy, and report outcomes. For an application.',
  evaluate: 'Start and read evaluations, and change those that it started.',
  read: 'Read evaluations, spend, jobs, trials and live episodes, with recorded prompts.',
  admin: 'Everything, including models and keys.',
}

const PERIODS = [
  { value: 'month', label: 'Each month' },
  { value: 'day', label: 'Each day' },
  { value: '', label: 'The key’s whole life' },
]

/** Room for the API's 1,000 ids of 200 characters. */
const MAX_MODELS_LENGTH = 202_000

/** `key` is the one that is being changed. */
function keyFields(form: Form, key?: KeyView): Content {
  const scopes = Object.entries(SCOPE_HINTS).map(([value, hint]) => ({ value, label: value, hint }))
  const limits = [
    textField(form, {
      name: 'models',
      label: 'Models that it may name',
      placeholder: 'All',
      hint: 'Ids, with commas between them.',
      maxLength: MAX_MODELS_LENGTH,
    }),
    fieldRow(
      numberField(form, {
        name: 'requestsPerMinute',
        label: 'Requests a minute',
        min: 1,
        max: 1_000_000,
        isWhole: true,
        placeholder: 'Any',
      }),
      numberField(form, {
        name: 'maxEpisodeCostUsd',
        label: 'USD an episode',
        min: 0,
        max: MAX_USD,
        placeholder: 'Any',
      }),
    ),
  ]
  const recording = [
    checkbox(form, {
      name: 'record',
      label: 'Record prompts and replies',
      hint: 'Any key with the read scope can read them.',
    }),
    fieldRow(
      numberField(form, {
        name: 'recordDays',
        label: 'Days to keep them',
        min: 1,
        max: 3650,
        isWhole: true,
        placeholder: String(DEFAULT_RECORD_DAYS),
      }),
    ),
    key?.record &&
      checkbox(form, {
        name: 'deleteRecordings',
        label: 'Delete the recordings that this change no longer keeps',
        hint: 'Needed to turn recording off, or to keep it for fewer days.',
      }),
  ]
  return [
    textField(form, {
      name: 'name',
      label: 'Name',
      required: true,
      hint: 'The application or the person that it is for.',
    }),
    choiceGroup(form, 'checkbox', { name: 'scopes', label: 'Scopes' }, scopes),
    fieldRow(
      numberField(form, { name: 'budgetUsd', label: 'Budget (USD)', min: 0, max: MAX_USD, placeholder: 'None' }),
      selectField(form, { name: 'budgetPeriod', label: 'For' }, PERIODS),
    ),
    typeof key?.budgetUsd === 'number' && checkbox(form, { name: 'removeBudget', label: 'Remove the budget' }),
    moreFields(form, 'Other limits', ['models', 'requestsPerMinute', 'maxEpisodeCostUsd'], limits),
    moreFields(form, 'Recording', ['record', 'recordDays', 'deleteRecordings'], recording),
  ]
}

export function renderNewKeyForm(form: Form): ConsolePage {
  const body = postForm(form, [keyFields(form), buttonRow(submitButton('Make the key'), pathOf('keys'))])
  return { section: 'keys', title: 'New key', body }
}

export function valuesOfKey(key: KeyView): FormValues {
  return { ...key, models: key.models?.join(', '), budgetPeriod: key.budgetPeriod ?? '' }
}

export function renderKeyForm(key: KeyView, form: Form): ConsolePage {
  const { id, name, spentUsd, budgetUsd, createdAt } = key
  return {
    section: 'keys',
    title: name,
    lead: html`Spent ${costAgainst(spentUsd, budgetUsd)} ${budgetPeriodText(key)} · made ${moment(createdAt)}`,
    actions: [
      linkButton('Spend', withQuery(pathOf('spend'), { key: id })),
      linkButton('Live episodes', withQuery(pathOf('episodes'), { key: id })),
      linkButton('Revoke', pathOf('keys', id, 'revoke')),
    ],
    body: postForm(form, [keyFields(form, key), buttonRow(submitButton('Save'), pathOf('keys'))]),
  }
}

export function confirmRevocation({ id, name }: KeyView, form: Form, viewer: Viewer): ConsolePage {
  return confirmationPage(form, {
    section: 'keys',
    title: `Revoke ${name}?`,
    parent: { title: name, href: pathOf('keys', id) },
    consequence: [
      'Its requests are refused from now on, and the evaluations that it pays for stop. This cannot be undone.',
      id === viewer.key?.id && html` <strong>You are signed in with this key, and will be signed out.</strong>`,
    ],
    button: submitButton('Revoke the key', 'danger'),
  })
}
