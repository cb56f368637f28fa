import { type Fields, fieldsOf, stringOf } from '../../src/core/json.ts'
import { formatUsd } from '../../src/core/money.ts'
import { capitalise, shorten } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { commandBlock } from '../components/prose.ts'
import { caution, definitionList, disclosure, numberColumn } from '../components/table.ts'
import { formatJson } from '../pages/transcript/json.ts'
import type { JobView, ModelView, Page } from './api-types.ts'
import { anyOf, checkbox, selectField } from './fields.ts'
import { confirmationPage, type Form, filterForm, submitButton } from './form.ts'
import {
  badge,
  emptyState,
  isFiltered,
  link,
  linkButton,
  moment,
  noMatches,
  pager,
  progressBar,
  recordTable,
  section,
  titled,
  withCode,
} from './parts.ts'
import { newPath, pathOf, withQuery } from './paths.ts'
import type { ConsolePage, Viewer } from './viewer.ts'

/** A job does not name its model, but a model names the job that last trained it. */
function trainedBy(job: JobView, models: ModelView[]): string | undefined {
  return models.find(({ training }) => training?.id === job.id)?.id
}

const suiteOf = ({ result }: JobView): string | undefined => stringOf(fieldsOf(result).suite) || undefined

export function jobTitle(job: JobView, models: ModelView[]): string {
  const subject = trainedBy(job, models) ?? suiteOf(job)
  return subject ? `${capitalise(job.kind)} of ${subject}` : capitalise(job.kind)
}

function resultSentence({ verdict, kept, written }: Fields): string {
  return typeof kept === 'number' ? `It kept ${kept} of the ${written} tasks that it wrote.` : stringOf(verdict)
}

function stateOf({ status, progress, error, result }: JobView): Content {
  if (status === 'running')
    return progress ? progressBar(progress, progress.stage ? `(${progress.stage})` : 'steps') : 'Starting'
  return shorten(error ?? resultSentence(fieldsOf(result)), 160)
}

export function renderJobList({ data, next }: Page<JobView>, models: ModelView[], form: Form): ConsolePage {
  const path = pathOf('jobs')
  const page = {
    section: 'jobs',
    title: 'Jobs',
    lead: 'Trainings of routers and cascades, and suites that a model writes.',
  } as const
  if (data.length === 0 && !isFiltered(form.values)) {
    const explanation =
      'Training a router or a cascade starts one. This learns from an evaluation which model to ask, and makes no calls:'
    const example = 'rostrum train thrifty --models SMALL_MODEL LARGE_MODEL --evaluation EVALUATION_ID'
    return { ...page, body: emptyState('No jobs yet', explanation, commandBlock(example)) }
  }
  const nameCell = (job: JobView): Html =>
    titled(link(jobTitle(job, models), pathOf('jobs', job.id)), moment(job.createdAt))
  const table = recordTable('Jobs', data, [
    { title: 'Job', cell: nameCell },
    { title: 'Status', kind: 'text', cell: ({ status }) => badge(status) },
    { title: 'Result', kind: 'text', cell: stateOf },
    numberColumn('Cost', ({ costUsd }) => costUsd ?? null, formatUsd),
  ])
  const filters = filterForm(
    form,
    selectField(form, { name: 'status', label: 'Status' }, anyOf('Any', ['running', 'done', 'failed'])),
  )
  return {
    ...page,
    isLive: data.some(({ status }) => status === 'running'),
    body: [filters, data.length > 0 ? table : noMatches('jobs', path), pager(path, form.values, next)],
  }
}

function resultSection(result: Fields): Html {
  const warnings: unknown[] = Array.isArray(result.warnings) ? result.warnings : []
  return section('Result', [
    html`<p>${resultSentence(result)}</p>`,
    [result.stopped, ...warnings].map((warning) => typeof warning === 'string' && caution(withCode(warning))),
    disclosure('The whole result', html`<pre>${formatJson(result, 100)}</pre>`),
  ])
}

export function renderJob({ abilities }: Viewer, job: JobView, models: ModelView[]): ConsolePage {
  const { id, status, error, result, costUsd = null, createdAt } = job
  const [model, suite] = [trainedBy(job, models), suiteOf(job)]
  const isRunning = status === 'running'
  const facts = definitionList([
    ['Progress', isRunning && stateOf(job)],
    ['Model', model && link(model, pathOf('models', model))],
    ['Cost', formatUsd(costUsd)],
    ['Id', html`<code>${id}</code>`],
  ])
  return {
    section: 'jobs',
    title: jobTitle(job, models),
    lead: html`${badge(status)} started ${moment(createdAt)}`,
    isLive: isRunning,
    actions: [
      isRunning && abilities.has('stopJobs') && linkButton('Cancel', pathOf('jobs', id, 'cancel')),
      suite &&
        abilities.has('evaluate') &&
        linkButton('Evaluate on this suite', withQuery(newPath('evaluation'), { suite }), 'primary'),
    ],
    body: [error && caution(withCode(error)), facts, status === 'done' && resultSection(fieldsOf(result))],
  }
}

export function abortOption(form: Form): Html {
  const hint = 'Each is then charged the most that it could cost.'
  return checkbox(form, { name: 'abort', label: 'Also cut off the calls in flight', hint })
}

export function confirmJobCancel({ id, kind }: JobView, form: Form): ConsolePage {
  return confirmationPage(form, {
    section: 'jobs',
    title: `Cancel this ${kind}?`,
    parent: { title: capitalise(kind), href: pathOf('jobs', id) },
    consequence: 'It starts no more calls, and shows as failed once those in flight have ended. It cannot be resumed.',
    options: abortOption(form),
    button: submitButton('Cancel the job', 'danger'),
  })
}
