// An upgrade may change how a kind of suite is graded. One evaluation never mixes verdicts that the two rules differ on.

import type { Grade, Transcript } from '../core/episode-result.ts'
import { ApiError, quote } from '../core/errors.ts'
import type { Plan } from '../core/plan.ts'
import { type EpisodeRow, episodePages, markUnjudged, withTranscripts } from '../store/episodes.ts'
import type { Store } from '../store/store.ts'
import type { Suite } from '../suites/suite.ts'

const CHANGED = 'An upgrade has changed how answers are graded since this evaluation began'

/** For an evaluation that was running during the upgrade, and has not been through `checkEarlierGrades`. */
export function requireSameGrading(suite: Suite, { gradingVersion }: Pick<Plan, 'gradingVersion'>): void {
  if (suite.gradingVersion === gradingVersion) return
  throw new ApiError(409, 'grading_changed', `${CHANGED}. Extend it, which checks that its earlier results still hold.`)
}

async function gradeAgain(suite: Suite, { id, task, turns }: EpisodeRow, transcript: Transcript): Promise<Grade> {
  // A program's whole output is not kept.
  if (suite.program) throw new ApiError(409, 'grading_changed', `${CHANGED}. Start a new evaluation.`)
  const environment = await suite.open({ task, episode: id })
  try {
    return await environment.grade({ ...transcript, ending: transcript.ending ?? 'reply', turns }, undefined)
  } finally {
    environment.close?.()
  }
}

/** Throws unless the current rules give every stored reply the result that it has. It calls no model. */
export async function checkEarlierGrades(store: Store, evaluation: string, plan: Plan, suite: Suite): Promise<void> {
  if (suite.gradingVersion === plan.gradingVersion) return
  const unjudged: string[] = []
  for await (const [episode, transcript] of withTranscripts(store, episodePages(store, evaluation))) {
    if (episode.status === 'error') continue
    const grade = await gradeAgain(suite, episode, transcript)
    const goesToJudge = grade.unjudged && plan.settings.judge !== undefined
    const wasJudged = transcript.calls.some(({ role }) => role === 'judge')
    if (goesToJudge ? !wasJudged : grade.passed !== (episode.status === 'passed')) {
      const example = `the reply of ${quote(episode.model)} to task ${quote(episode.task)} would now be graded otherwise`
      const message = `${CHANGED}: ${example}. New episodes would not compare with its old ones, so start a new evaluation.`
      throw new ApiError(409, 'grading_changed', message)
    }
    if (grade.unjudged && !goesToJudge) unjudged.push(episode.id)
  }
  await markUnjudged(store, unjudged)
}
