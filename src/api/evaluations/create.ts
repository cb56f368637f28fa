import { z } from 'zod'
import { ledgerOf } from '../../durable/env.ts'
import { pinDocuments } from '../../durable/pinned-documents.ts'
import { ApiError } from '../../errors.ts'
import { newId, sha256 } from '../../ids.ts'
import { LIMITS } from '../../limits.ts'
import { toNano } from '../../scoring/money.ts'
import { settingsSchema } from '../../scoring/plan.ts'
import { usdSchema } from '../../scoring/preferences.ts'
import { type EvaluationRow, findEvaluation, insertEvaluation } from '../../store/evaluations.ts'
import type { Store } from '../../store/store.ts'
import { loadSuite } from '../../suites/catalog.ts'
import { route } from '../framework/route.ts'
import { checkSize, planEvaluation } from './planning.ts'
import { sharingAt } from './sharing.ts'
import { evaluationSchema, evaluationView, requireEvaluation, shareSchema } from './view.ts'

export const evaluationFields = {
  name: z.string().min(1).max(200),
  notes: z.string().max(100_000).describe('Markdown, shown in the report.'),
  models: z.array(z.string().min(1).max(200)).min(1).max(LIMITS.modelsPerEvaluation),
  repetitions: z.int().min(1).max(LIMITS.episodesPerEvaluation),
}

const requestSchema = z.strictObject({
  suite: z.string().min(1).max(200),
  models: evaluationFields.models,
  repetitions: evaluationFields.repetitions.default(2),
  name: evaluationFields.name.optional(),
  notes: evaluationFields.notes.optional(),
  tasks: z.array(z.string().max(1000)).min(1).max(LIMITS.episodesPerEvaluation).optional().describe('Task ids.'),
  split: z.string().max(200).optional(),
  budgetUsd: usdSchema.optional().describe('A ceiling on all its calls, judge and user included.'),
  share: shareSchema.default('full'),
  ...settingsSchema.shape,
})

interface Idempotency {
  idempotencyHash: string
  requestHash: string
}

/** The evaluation that this Idempotency-Key has already made, if it has made one. */
async function madeBefore(store: Store, idempotency: Idempotency | undefined): Promise<EvaluationRow | undefined> {
  const row = idempotency && (await findEvaluation(store, 'idempotencyHash', idempotency.idempotencyHash))
  if (!row || row.requestHash === idempotency.requestHash) return row
  const message = `This Idempotency-Key already made the evaluation ${row.id}, from another request. Use a new key.`
  throw new ApiError(409, 'idempotency_conflict', message, 'Idempotency-Key')
}

export const create = route({
  method: 'post',
  path: '/v1/evaluations',
  summary: 'Evaluate models on a suite',
  scopes: ['evaluate'],
  headers: { 'Idempotency-Key': 'The same key and body again return the same evaluation, and start no second one.' },
  body: requestSchema,
  maxBodyBytes: LIMITS.uploadBytes,
  status: 202,
  response: evaluationSchema,
  async handle({ c, env, store, caller, body }) {
    const header = c.req.header('idempotency-key')
    const idempotency = header
      ? {
          idempotencyHash: await sha256(`${caller.key?.id ?? 'admin'} ${header}`),
          requestHash: await sha256(JSON.stringify(body)),
        }
      : undefined
    const earlier = await madeBefore(store, idempotency)
    if (earlier) return evaluationView(c, earlier)

    const { suite: suiteId, models, repetitions, name, notes, tasks, split, budgetUsd, share, ...settings } = body
    const suite = await loadSuite(store, suiteId)
    const budget = budgetUsd === undefined ? null : toNano(budgetUsd)
    const proposal = { suite, models, selection: { tasks, split }, settings, budgeted: budget !== null }
    const planned = await planEvaluation(env, caller, proposal)
    const plan = { ...planned, pins: await pinDocuments(env, { ...planned, models }) }
    const total = checkSize(plan, models, repetitions)

    const id = newId('ev')
    const row = {
      ...{ id, name, notes, models, repetitions, budget, total, ...sharingAt(share), ...idempotency },
      suite: suite.id,
      suiteVersion: suite.version,
      status: 'running' as const,
      key: caller.key?.id,
      owner: caller.key?.id,
      createdAt: Date.now(),
    }
    if (budget !== null) await ledgerOf(env).setBudget(`evaluation:${id}`, budget)
    try {
      await insertEvaluation(store, row, plan)
    } catch (error) {
      const twin = await madeBefore(store, idempotency)
      if (!twin) throw error
      return evaluationView(c, twin)
    }
    // Asking a running evaluation for its progress is what starts it.
    return evaluationView(c, await requireEvaluation(store, id))
  },
})
