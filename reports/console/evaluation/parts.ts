// The parts that the pages about evaluations share.

import { EXAMPLE_MODELS } from '../../../src/core/example-models.ts'
import { LIMITS } from '../../../src/core/limits.ts'
import { type Content, type Html, html } from '../../components/html.ts'
import { titleOf } from '../../components/labels.ts'
import type { EvaluationSummary, ModelView } from '../api-types.ts'
import { type Choice, choiceGroup, fieldRow, selectField, textArea, textField } from '../fields.ts'
import type { Form } from '../form.ts'
import { priceText } from '../model/facts.ts'
import { link } from '../parts.ts'
import { pathOf } from '../paths.ts'
import type { Subheading, Viewer } from '../viewer.ts'

export const evaluationTitle = (evaluation: EvaluationSummary): string => titleOf(evaluation, evaluation.suite)

export function evaluationLink(evaluation: EvaluationSummary): Html {
  return link(evaluationTitle(evaluation), pathOf('evaluations', evaluation.id))
}

/** The heading of a page below an evaluation's own. */
export function under(evaluation: EvaluationSummary, title: string): Subheading {
  const parent = { title: evaluationTitle(evaluation), href: pathOf('evaluations', evaluation.id) }
  return { section: 'evaluations', title, parent }
}

/** Whether to offer changes. The API takes them only from the key that started it, or from an admin. */
export function mayChange({ abilities, scopes, key }: Viewer, { owner }: EvaluationSummary): boolean {
  return abilities.has('evaluate') && (scopes.includes('admin') || key?.id === owner)
}

type Share = EvaluationSummary['share']
type SharingWords = Record<Share, Pick<Choice, 'label' | 'hint'>>

const SHARING: SharingWords = {
  none: { label: 'No link', hint: 'Only keys can read it.' },
  summary: {
    label: 'Summary link',
    hint: 'Anyone with the link sees scores and costs, but no prompts or transcripts.',
  },
  full: { label: 'Full link', hint: 'Anyone with the link sees everything, transcripts included.' },
  public: { label: 'Public', hint: 'Like a full link, but search engines may index it and other sites may embed it.' },
}

const PRIVATE_SUITE_SHARING: SharingWords = {
  ...SHARING,
  full: {
    label: 'Full link, limited to a summary',
    hint: 'The suite is private, so anyone with the link sees scores and costs, but no prompts or transcripts.',
  },
  public: {
    label: 'Public summary',
    hint: 'The suite is private, so it shows no prompts or transcripts. Search engines may index it and other sites may embed it.',
  },
}

/** What the present link shows, which for a private suite is less than its level says. */
export function describeSharing({ share, reportDetail }: EvaluationSummary): SharingWords[Share] {
  if (reportDetail === null) return SHARING.none
  return (reportDetail === 'summary' ? PRIVATE_SUITE_SHARING : SHARING)[share]
}

export function sharingFields(form: Form, suiteIsPrivate = false): Content {
  const levels = Object.entries(suiteIsPrivate ? PRIVATE_SUITE_SHARING : SHARING).map(([value, words]) => ({
    value,
    ...words,
  }))
  const languages = [
    { value: 'en', label: 'English' },
    { value: 'it', label: 'Italian' },
  ]
  return [
    choiceGroup(form, 'radio', { name: 'share', label: 'Who can read the report' }, levels),
    fieldRow(selectField(form, { name: 'language', label: 'The report’s language' }, languages)),
  ]
}

export function notesField(form: Form): Html {
  return textArea(form, {
    name: 'notes',
    label: 'Notes',
    hint: 'Markdown, shown in the report.',
    maxLength: 100_000,
    rows: 5,
  })
}

export function modelFields(form: Form, label: string, models: ModelView[]): Content {
  const baselinesLast = models.toSorted((a, b) => Number(a.scripted) - Number(b.scripted))
  const listed = baselinesLast.map((model) => ({ value: model.id, label: model.id, hint: priceText(model) }))
  // A provider's model needs no registration, so a link may have chosen one that is not listed.
  const unlisted = form.values.getAll('models').filter((id) => !models.some((model) => model.id === id))
  const choices = [...unlisted.map((id) => ({ value: id, label: id })), ...listed]
  const hint = html`Ids such as <code>${EXAMPLE_MODELS.small}</code>, with commas between them. The server needs that provider’s key.`
  return [
    choices.length > 0 && choiceGroup(form, 'checkbox', { name: 'models', label }, choices),
    textField(form, { name: 'models-typed', label: 'Other models', hint, maxLength: LIMITS.modelsPerEvaluation * 202 }),
  ]
}

export function taskFields(form: Form, splitHint: string, splits?: string[]): Content {
  return [
    fieldRow(textField(form, { name: 'split', label: 'Split', hint: splitHint, suggestions: splits })),
    textArea(form, {
      name: 'tasks',
      label: 'Task ids',
      hint: 'One a line, in place of a split.',
      maxLength: 100_000,
      rows: 3,
    }),
  ]
}
