// Starting and extending an evaluation. Both show the estimate first, and spend only from that page.

import type { Estimate, EvaluationView, ModelView, SuiteView } from '../../../reports/console/api-types.ts'
import { renderEstimate } from '../../../reports/console/evaluation/estimate.ts'
import { renderExtendForm } from '../../../reports/console/evaluation/extend.ts'
import { renderStartForm } from '../../../reports/console/evaluation/start.ts'
import { pathOf } from '../../../reports/console/paths.ts'
import type { ConsolePage } from '../../../reports/console/viewer.ts'
import { ApiError } from '../../core/errors.ts'
import { apiPath } from './api-client.ts'
import { loadOwnEvaluation } from './evaluations.ts'
import type { FormFields } from './fields.ts'
import { type Answer, claimPost, formOf, formRoutes, redirect, type Visit } from './handler.ts'

/** A task's id may hold spaces and commas. */
const LINE_BREAK = /\n/

const DEFAULT_BUDGET_USD = 1

/** The nonce goes into a header, which cannot hold every character. */
const NONCE = /^[\w-]{1,100}$/

interface PaidRequest {
  verb: 'Start' | 'Extend'
  path: string
  body: object
  /** What is to be run, in a few words. */
  subject: string
  /** The form, for someone who has seen the estimate and wants to change something. */
  form(): ConsolePage
  /** Spends. A second post of one estimate's page must not spend again. */
  confirm(nonce: string): Promise<Response>
}

async function estimateThenSend(visit: Visit, request: PaidRequest): Promise<Answer> {
  const { verb, path, body, subject, form, confirm } = request
  const { api, fields } = visit
  const [step, nonce] = [fields.text('step'), fields.text('nonce')]
  if (step === 'change') return form()
  if (step !== 'confirm' || !nonce) {
    const estimate = await api.send<Estimate>('POST', path, { ...body, dryRun: true })
    return renderEstimate({ verb, subject, estimate }, formOf(visit, fields.values))
  }
  if (NONCE.test(nonce)) return confirm(nonce)
  throw new ApiError(400, 'invalid_nonce', 'The form arrived damaged, so nothing was spent. Send it again from here.')
}

function startRequest(fields: FormFields): object {
  const { text, number, list, share } = fields
  const models = list('models')
  if (!models) throw new ApiError(400, 'missing_field', 'Choose at least one model.', 'models')
  const within = share('race.within')
  return {
    ...{ suite: text('suite'), models, repetitions: number('repetitions'), budgetUsd: number('budgetUsd') },
    ...{ name: text('name'), notes: text('notes'), share: text('share'), language: text('language') },
    ...{ split: text('split'), tasks: list('tasks', LINE_BREAK), variants: number('variants') },
    ...{ judge: text('judge'), user: text('user'), concurrency: number('concurrency') },
    race: within === undefined ? undefined : { within },
  }
}

const start = formRoutes({
  path: '/new/evaluation',
  needs: 'evaluate',
  async load({ api }) {
    const [suites, models] = await Promise.all([api.all<SuiteView>('/v1/suites'), api.all<ModelView>('/v1/models')])
    // A program's episodes need its runner, which only the command line has.
    return { suites: suites.filter(({ kind }) => kind !== 'program'), models }
  },
  initial: (_, { fields }) => ({
    suite: fields.text('suite'),
    models: fields.list('models'),
    budgetUsd: DEFAULT_BUDGET_USD,
    share: 'full',
  }),
  render: renderStartForm,
  submit(visit, choices) {
    const [path, body] = ['/v1/evaluations', startRequest(visit.fields)]
    return estimateThenSend(visit, {
      verb: 'Start',
      path,
      body,
      subject: [visit.fields.text('name'), visit.fields.text('suite')].filter(Boolean).join(' · '),
      form: () => renderStartForm(choices, formOf(visit, visit.fields.values)),
      async confirm(nonce) {
        // With this key, a second post gets the evaluation that the first one started.
        const { id } = await visit.api.send<EvaluationView>('POST', path, body, {
          'idempotency-key': `console-${nonce}`,
        })
        return redirect(pathOf('evaluations', id))
      },
    })
  },
})

/** A budget counts what is spent already, so a new one starts from there. */
function suggestedBudget({ budgetUsd, costUsd }: EvaluationView): number {
  return budgetUsd ?? Math.ceil(((costUsd ?? 0) + DEFAULT_BUDGET_USD) * 100) / 100
}

function extensionRequest({ text, number, list, isChecked }: FormFields): object {
  // A blank keeps the budget, which may have been set since the form was drawn.
  const budgetUsd = isChecked('removeBudget') ? null : number('budgetUsd')
  return {
    ...{ models: list('models'), repetitions: number('repetitions'), budgetUsd },
    ...{ split: text('split'), tasks: list('tasks', LINE_BREAK) },
  }
}

async function loadExtensible(visit: Visit): Promise<EvaluationView> {
  const evaluation = await loadOwnEvaluation(visit)
  if (evaluation.importedFrom) {
    throw new ApiError(409, 'imported', 'This evaluation was imported, so it cannot be extended. Start a new one.')
  }
  if (evaluation.runsProgram) {
    const message = 'This evaluation runs a program, so only the command line can extend it.'
    throw new ApiError(409, 'runs_program', message)
  }
  return evaluation
}

const extend = formRoutes({
  path: '/evaluations/:id/extend',
  needs: 'evaluate',
  async load(visit) {
    const [evaluation, models] = await Promise.all([loadExtensible(visit), visit.api.all<ModelView>('/v1/models')])
    return { evaluation, models }
  },
  initial: ({ evaluation }) => ({ repetitions: evaluation.repetitions, budgetUsd: suggestedBudget(evaluation) }),
  render: renderExtendForm,
  submit(visit, data) {
    const [path, body] = [apiPath('evaluations', visit.id, 'extend'), extensionRequest(visit.fields)]
    return estimateThenSend(visit, {
      verb: 'Extend',
      path,
      body,
      subject: [data.evaluation.name, data.evaluation.suite].filter(Boolean).join(' · '),
      form: () => renderExtendForm(data, formOf(visit, visit.fields.values)),
      async confirm() {
        // This route takes no idempotency key, and each call of it pays for the episodes that ended in an error.
        const isFirst = await claimPost(visit)
        if (isFirst) await visit.api.send('POST', path, body)
        return redirect(pathOf('evaluations', visit.id), isFirst ? undefined : 'already-sent')
      },
    })
  },
})

export const paidWorkForms = [start, extend].flat()
