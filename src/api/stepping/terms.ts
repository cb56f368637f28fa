import { checkDistinct } from '../../distinct.ts'
import { createHost } from '../../durable/context.ts'
import { type Env, storeOf } from '../../durable/env.ts'
import { ApiError, quote } from '../../errors.ts'
import { findExperts } from '../../routing/orchestrator/experts.ts'
import type { Options, Terms } from '../../routing/training/setup.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import { type Plan, settingsSchema } from '../../scoring/plan.ts'
import { loadSuite } from '../../suites/catalog.ts'
import { planEvaluation } from '../evaluations/planning.ts'
import type { Caller } from '../framework/caller.ts'

/** Holds a trainer to the checks of an evaluation, with the experts as its models, before anything is stored or spent. */
export async function agreeTerms(
  env: Env,
  caller: Caller,
  options: Options,
  selection: Plan['selection'],
): Promise<Terms> {
  const { experts: models, judge, user, tools, constraints } = options
  checkDistinct(models, 'experts')
  checkDistinct(tools, 'tools')
  const suite = await loadSuite(storeOf(env), options.suite)
  const settings = settingsSchema.parse({ judge, user, tools, constraints })
  const { pins } = await planEvaluation(env, caller, { suite, models, selection, settings, budgeted: false })
  const scripted = models.find(isScripted)
  if (scripted) {
    const message = `${quote(scripted)} plays recorded solutions, so it cannot be an expert. Name a real model.`
    throw new ApiError(422, 'scripted_model', message, 'experts')
  }
  const experts = await findExperts(createHost(env, pins), models, constraints)
  return { format: 1, options, suiteVersion: suite.version, experts, pins, key: caller.key?.id }
}
