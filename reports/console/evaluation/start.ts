import { LIMITS } from '../../../src/core/limits.ts'
import { count, shorten } from '../../components/format.ts'
import { type Content, html } from '../../components/html.ts'
import { note } from '../../components/prose.ts'
import type { ModelView, SuiteView } from '../api-types.ts'
import { type Choice, choiceGroup, fieldRow, MAX_USD, moreFields, numberField, textField } from '../fields.ts'
import { buttonRow, type Form, postForm, submitButton } from '../form.ts'
import { pathOf } from '../paths.ts'
import type { ConsolePage } from '../viewer.ts'
import { modelFields, notesField, sharingFields, taskFields } from './parts.ts'

interface Choices {
  suites: SuiteView[]
  models: ModelView[]
}

const MORE_FIELDS = ['split', 'tasks', 'variants', 'race.within', 'judge', 'user', 'concurrency']

function suiteChoice({ id, tasks, description, needs }: SuiteView): Choice {
  const needed = needs.length > 0 ? ` Needs a ${needs.join(' and a ')}.` : ''
  return { value: id, label: id, hint: `${count(tasks, 'task')}. ${shorten(description, 140)}${needed}` }
}

function furtherFields(form: Form, { suites, models }: Choices): Content {
  const suggestions = models.filter(({ scripted }) => !scripted).map(({ id }) => id)
  const splits = [...new Set(suites.flatMap((suite) => Object.keys(suite.splits)))]
  const raceHint = 'Runs only what it takes to find the cheapest model this close to the best.'
  return [
    taskFields(form, 'Default: the suite’s own.', splits),
    fieldRow(
      textField(form, { name: 'judge', label: 'Judge', hint: 'A model, where the suite needs one.', suggestions }),
      textField(form, {
        name: 'user',
        label: 'Simulated user',
        hint: 'A model, where the suite has one.',
        suggestions,
      }),
    ),
    fieldRow(
      numberField(form, {
        name: 'variants',
        label: 'Variants of each task',
        min: 1,
        max: 100_000,
        isWhole: true,
        placeholder: 'None',
      }),
      numberField(form, {
        name: 'concurrency',
        label: 'Episodes at a time',
        min: 1,
        max: 1000,
        isWhole: true,
        placeholder: '16',
      }),
    ),
    fieldRow(
      numberField(form, {
        name: 'race.within',
        label: 'Race, within (points)',
        min: 0,
        max: LIMITS.raceMargin * 100,
        placeholder: 'No race',
        hint: raceHint,
      }),
    ),
  ]
}

export function renderStartForm(choices: Choices, form: Form): ConsolePage {
  const { suites, models } = choices
  const fields = [
    choiceGroup(form, 'radio', { name: 'suite', label: 'Suite', required: true }, suites.map(suiteChoice)),
    note(
      html`For tasks of your own, add a suite with <code>rostrum suites</code>, or run your agent with <code>rostrum eval --run</code>.`,
    ),
    modelFields(form, 'Models', models),
    fieldRow(
      numberField(form, {
        name: 'budgetUsd',
        label: 'Budget (USD)',
        min: 0,
        max: MAX_USD,
        placeholder: 'None',
        hint: 'It never spends more.',
      }),
      numberField(form, {
        name: 'repetitions',
        label: 'Repetitions',
        min: 1,
        max: LIMITS.episodesPerEvaluation,
        isWhole: true,
        placeholder: '2',
        hint: 'Of each task, for each model.',
      }),
    ),
    textField(form, { name: 'name', label: 'Name', hint: 'The report’s title. Optional.' }),
    moreFields(form, 'Tasks, judge and race', MORE_FIELDS, furtherFields(form, choices)),
    moreFields(
      form,
      'Sharing, language and notes',
      ['notes'],
      [
        sharingFields(form),
        note('A private suite’s link shows only a summary, whichever you choose.'),
        notesField(form),
      ],
    ),
    buttonRow(submitButton('Show the estimate'), pathOf('evaluations')),
  ]
  return {
    section: 'evaluations',
    title: 'New evaluation',
    lead: 'Nothing is spent until you have seen the estimate.',
    body: postForm(form, fields),
  }
}
