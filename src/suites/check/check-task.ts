import type { Grade } from '../../core/episode-result.ts'
import { quote } from '../../core/errors.ts'
import { newId } from '../../core/ids.ts'
import type { Script } from '../../models/model.ts'
import { NoReferenceError } from '../errors.ts'
import { canonicalJson } from '../json.ts'
import type { Environment, EpisodeStart, Scripts, Suite } from '../suite.ts'
import { playScript, type ScriptRun, withEnvironment } from './play-script.ts'

/** An error makes a task's results meaningless. A warning means that it tests less than its author may think. */
export const SEVERITIES = {
  crashes: 'error',
  reference_fails: 'error',
  not_repeatable: 'error',
  idle_passes: 'error',
  step_not_needed: 'warning',
  repeat_not_caught: 'warning',
  mistake_passes: 'warning',
  verify_rejects_reference: 'warning',
  verify_accepts_mistake: 'warning',
  too_few_turns: 'warning',
  result_as_fact: 'warning',
  no_reference: 'warning',
} as const

export interface Finding {
  kind: keyof typeof SEVERITIES
  message: string
}

type RunScript = (script: Script) => Promise<ScriptRun>

const SHARED_STATE_REMEDY = 'Episodes share everything but the state, so keep counters and records there.'

/** Checks one task, or one variant of it, through the interface that a model's episode uses. */
export async function checkTask(suite: Suite, instance: Omit<EpisodeStart, 'episode'>): Promise<Finding[]> {
  const start = (): EpisodeStart => ({ ...instance, episode: newId('check') })
  const play: RunScript = (script) => withEnvironment(suite, start(), (environment) => playScript(environment, script))
  const scripts = await withEnvironment(suite, start(), scriptsOf)
  if (!scripts) {
    const message = 'It has no solution, so nothing shows that it can be passed, and baselines cannot play it.'
    return [...(await checkIdling(suite, play)), { kind: 'no_reference', message }]
  }

  const { solution, mistake } = scripts
  const [first, second] = [await play(solution), await play(solution)]
  if (canonicalJson(first) !== canonicalJson(second)) {
    const message = `Two runs of the reference differ: ${firstDifference(solution, first, second)}. ${SHARED_STATE_REMEDY}`
    return [{ kind: 'not_repeatable', message }]
  }
  if (!first.grade.passed)
    return [{ kind: 'reference_fails', message: `The reference fails: ${failureReason(first.grade)}.` }]
  const idling = await checkIdling(suite, play)
  // The user cannot change a published benchmark, so advice on its steps would be noise.
  if (idling.length > 0 || suite.checkHints?.isPublishedBenchmark) return idling

  const findings = [...(await checkSteps(play, solution, first)), ...checkLengthAndReply(suite, solution, first)]
  if (first.verified === false) {
    const message = 'verify rejects the reference, so a cascade would pay for every member on this task.'
    findings.push({ kind: 'verify_rejects_reference', message })
  }
  const mistaken = mistake && (await play(mistake))
  if (mistaken?.grade.passed) {
    findings.push({ kind: 'mistake_passes', message: 'Its mistake passes, so the trap catches nobody.' })
  } else if (mistaken?.verified) {
    const message = 'verify accepts its mistake, so a cascade would stop at a member that makes it.'
    findings.push({ kind: 'verify_accepts_mistake', message })
  }
  return findings
}

async function scriptsOf(environment: Environment): Promise<Scripts | undefined> {
  try {
    return await environment.scripts()
  } catch (error) {
    if (error instanceof NoReferenceError) return undefined
    throw error
  }
}

async function checkIdling({ checkHints }: Suite, play: RunScript): Promise<Finding[]> {
  if (!(await play({ calls: [], reply: '' })).grade.passed) return []
  const remedy = checkHints?.isPublishedBenchmark
    ? 'Leaving aside what a judge is asked, it does upstream too.'
    : 'Have its solution change something that counts, or return what a reply must say.'
  return [{ kind: 'idle_passes', message: `A model that does nothing passes. ${remedy}` }]
}

/** Runs the solution with each step left out, and with it repeated. Steps that change nothing are skipped. */
async function checkSteps(play: RunScript, { calls, reply }: Script, reference: ScriptRun): Promise<Finding[]> {
  const findings: Finding[] = []
  const states = new Map([[calls.length, canonicalJson(reference.grade.actual)]])
  async function stateAfter(steps: number): Promise<string> {
    const state = states.get(steps) ?? canonicalJson((await play({ calls: calls.slice(0, steps), reply })).grade.actual)
    states.set(steps, state)
    return state
  }

  for (const [index, step] of calls.entries()) {
    const hasEffect = reference.results[index]?.changed ?? (await stateAfter(index)) !== (await stateAfter(index + 1))
    if (!hasEffect) continue

    const named = `step ${index + 1}, ${step.name}(${quote(step.arguments)})`
    if ((await play({ calls: calls.toSpliced(index, 1), reply })).grade.passed) {
      const remedy = 'If that step matters, have the outcome show it.'
      findings.push({ kind: 'step_not_needed', message: `It passes without ${named}. ${remedy}` })
    }
    const doubled = await play({ calls: calls.toSpliced(index, 0, step), reply })
    if (doubled.grade.passed && !doubled.results[index + 1]?.failed) {
      const remedy = 'If repeating it does harm, have the tool refuse or the outcome show it.'
      findings.push({ kind: 'repeat_not_caught', message: `It passes with ${named}, made twice. ${remedy}` })
    }
  }
  return findings
}

function checkLengthAndReply({ maxTurns }: Suite, { calls, reply }: Script, { results }: ScriptRun): Finding[] {
  const findings: Finding[] = []
  if (calls.length + 1 > maxTurns) {
    const message = `At a call a turn, the reference needs ${calls.length + 1} turns, and maxTurns is ${maxTurns}.`
    findings.push({ kind: 'too_few_turns', message })
  }
  if (results.at(-1)?.content === reply && /^(ok|done|success)$/i.test(reply)) {
    const remedy = "If its solution returns a tool's result by accident, put its body in braces."
    findings.push({ kind: 'result_as_fact', message: `A reply must say ${quote(reply)} to pass. ${remedy}` })
  }
  return findings
}

function firstDifference({ calls }: Script, first: ScriptRun, second: ScriptRun): string {
  const step = first.results.findIndex((result, at) => canonicalJson(result) !== canonicalJson(second.results[at]))
  if (step < 0) return `one leaves ${quote(first.grade.actual)} and the other ${quote(second.grade.actual)}`
  const [before, after] = [first, second].map(({ results }) => quote(results[step]?.content))
  return `${calls[step]?.name} answers ${before} and then ${after}`
}

function failureReason({ diagnosis, untold, expected, actual }: Grade): string {
  if (diagnosis) return diagnosis.text.replace(/\.$/, '')
  if (untold.length > 0) return `its reply does not say ${quote(untold)}`
  return `it leaves ${quote(actual)} where ${quote(expected)} is expected`
}
