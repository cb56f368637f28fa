import { createSynthesisStep } from '../suites/synthesis/step.ts'
import { playEpisode } from './play.ts'

/** The synthesis job, with real episodes for its filter of tasks that no model solves. */
export const synthesisStep = createSynthesisStep(async ({ suite, start, model, maxOutputTokens, context }) => {
  const solver = await context.host.resolve(model)
  const { outcome } = await playEpisode({ suite, start, settings: { maxOutputTokens }, context, model: solver })
  return outcome
})
