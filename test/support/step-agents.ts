// Two scripted agents for the variants of viaggi-long: one that is always right, and one that errs at some decisions.

import { hashSeed } from '../../src/core/random.ts'
import { taskVariantOf } from '../../src/routing/router/seen.ts'
import { viaggiSuites } from '../../src/suites/viaggi/viaggi-suite.ts'
import { scheduleOf } from '../../src/training/live/schedule.ts'
import { say, startStandIn } from './stand-in.ts'

const suite = viaggiSuites.find(({ id }) => id === 'viaggi-long')
const tasks = suite.tasks.map(({ id }) => id)

const TEMPTING_TASKS = ['L1', 'L3', 'L4', 'L5']

export const STEP_AGENTS = {
  'scripted-cheap': { input: 0.1, output: 0.4 },
  'scripted-strong': { input: 2.5, output: 10 },
}

/** The draws that a training run and an evaluation with these settings will meet. */
function drawsOf(training, evaluation) {
  const { groups, heldOut: trials } = scheduleOf({ tasks, ...training }, training.seed)
  const variants = Array.from({ length: evaluation.variants }, (_, index) => index + 1)
  const evaluated = tasks.flatMap((task) => variants.map((variant) => taskVariantOf(evaluation, task, variant)))
  return [...groups, ...trials, ...evaluated]
}

/**
 * The cheap agent takes the tempting mistake at the one step where it differs from the solution: on four of the six kinds
 * of task, and on two draws in three, which nothing in the prompt gives away. Both agents are right at every other step.
 */
export async function startStepAgents(rostrum, training, evaluation) {
  const plays = new Map()
  for (const draw of drawsOf(training, evaluation)) {
    const environment = await suite.open({ ...draw, episode: 'script' })
    const { solution, mistake } = await environment.scripts()
    const prompt = environment.messages.at(-1).content
    const tempted = TEMPTING_TASKS.includes(draw.task) && hashSeed(prompt) % 3 > 0
    plays.set(prompt, { 'scripted-strong': solution, 'scripted-cheap': tempted ? mistake : solution })
  }

  const standIn = await startStandIn(
    ({ model, messages }) => {
      const { calls, reply } = plays.get(messages.find(({ role }) => role === 'user').content)[model]
      const step = messages.filter(({ role }) => role === 'tool').length
      if (!calls[step]) return say(reply || 'Fatto.')
      // Ids count as tokens, so they are the same in every run.
      const call = {
        id: `call_${step}`,
        type: 'function',
        function: { name: calls[step].name, arguments: JSON.stringify(calls[step].arguments) },
      }
      return { role: 'assistant', content: null, tool_calls: [call] }
    },
    { record: false },
  )
  for (const [id, price] of Object.entries(STEP_AGENTS)) {
    await rostrum.call('POST', '/v1/models', { id, price, baseUrl: standIn.url, params: { max_tokens: 200 } })
  }
  return standIn
}
