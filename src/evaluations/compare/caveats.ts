// What keeps a comparison from vouching for the head (problems), and what its reader should also know (warnings).

import { isGraded, type ScoredEpisode } from '../../scoring/leaderboard.ts'
import { MIN_DECISIVE } from '../../scoring/paired.ts'
import { MIN_COVERAGE, MIN_SHARED } from '../../scoring/shared-samples.ts'
import { EPSILON } from '../../scoring/statistics.ts'
import type { ModelPair, PairedSide, Pairing } from './pairing.ts'
import type { Note } from './schema.ts'
import type { Provenance, Side } from './side.ts'

const SUBSET_REMEDY = 'If the tasks differ on purpose, pass `--subset`.'

const MESSAGES = {
  no_models: 'No model has episodes on both sides. To pair two names, pass `--base-model` and `--head-model`.',
  head_unfinished: 'The head was stopped or cancelled, or is still running. Finish it with `rostrum extend`.',
  grading_changed: 'Their grading rules differ, as after an upgrade, which may explain any change. Run the base again.',
  no_shared_tasks: 'No task has a grade on both sides.',
  head_errors: "Over 10% of the head's episodes ended in an error, which may hide failures. Run them again.",
  head_lacks_tasks: `The head has a grade for under 90% of the base's tasks. ${SUBSET_REMEDY}`,
  base_lacks_tasks: `The base has a grade for under half of the head's tasks. ${SUBSET_REMEDY}`,

  only_in_base: 'Some models are only in the base, and are not compared.',
  only_in_head: 'Some models are only in the head, and are not compared.',
  too_few_tasks: `No drop can be shown on fewer than ${MIN_DECISIVE} shared tasks.`,
  unpaired_episodes: 'Episodes without a graded counterpart on the other side are left out.',
  base_unfinished: 'The base was stopped or cancelled, or is still running.',
  no_provenance: 'An export does not say whether its evaluation finished, or how it was graded. Export it again.',
  suite_differs: 'The suites differ. Tasks with the same id are taken to be the same.',
  version_differs: "The suite's version differs, so a change may come from its prompts, tasks or checks.",
  seed_differs: 'The variants were drawn from different seeds.',
  judge_differs: 'The judges differ.',
  user_differs: 'The simulated users differ.',
}
type Code = keyof typeof MESSAGES

const noteOf = (code: Code, names: string[] = []): Note => ({ code, message: MESSAGES[code], names })

/** A note about these models, or none if there are none. */
const notesAbout = (code: Code, names: string[]): Note[] => (names.length > 0 ? [noteOf(code, names)] : [])

const countTasks = (episodes: ScoredEpisode[]): number => new Set(episodes.map(({ task }) => task)).size
const isUnder = (part: number, whole: number, share: number): boolean => part < whole * share - EPSILON
const isUnfinished = ({ provenance }: Side): boolean => provenance !== undefined && provenance.status !== 'done'

/** Verdicts that were imported come from no rules of ours. */
export function hasGradingChanged({ provenance: base }: Side, { provenance: head }: Side): boolean {
  if (!base || !head || base.imported || head.imported) return false
  return base.gradingVersion !== head.gradingVersion
}

export function evaluationProblems(base: Side, head: Side, { pairs }: Pairing): Note[] {
  const problems: Note[] = []
  if (isUnfinished(head)) problems.push(noteOf('head_unfinished'))
  if (pairs.length === 0) problems.push(noteOf('no_models'))
  if (hasGradingChanged(base, head)) problems.push(noteOf('grading_changed'))
  return problems
}

/** The first reason why this pair's scores cannot be relied on. The shares are those that a rank takes. */
export function problemOfPair({ base, head }: ModelPair, isSubset: boolean): Code | undefined {
  const graded = head.episodes.filter(isGraded)
  const shared = countTasks(head.paired)
  if (isUnder(graded.length, head.episodes.length, MIN_COVERAGE)) return 'head_errors'
  if (shared === 0) return 'no_shared_tasks'
  if (isSubset) return undefined
  // A harness that died, or an export that was cut short, leaves no error behind: its tasks are just absent.
  if (isUnder(shared, countTasks(base.episodes.filter(isGraded)), MIN_COVERAGE)) return 'head_lacks_tasks'
  return isUnder(shared, countTasks(graded), MIN_SHARED) ? 'base_lacks_tasks' : undefined
}

export function modelProblems({ pairs }: Pairing, isSubset: boolean): Note[] {
  const models = new Map<Code, string[]>()
  for (const pair of pairs) {
    const code = problemOfPair(pair, isSubset)
    if (code) models.set(code, [...(models.get(code) ?? []), pair.head.model])
  }
  return [...models].map(([code, names]) => noteOf(code, names))
}

/** None of these stops a comparison, since a prompt is often part of the suite, and to change it is the point. */
function setupWarnings(base: Provenance, head: Provenance): Note[] {
  const compareField = (code: Code, field: keyof Provenance): Note[] => {
    const names = [base, head].map((side) => String(side[field] ?? 'none'))
    return base[field] === head[field] ? [] : [noteOf(code, names)]
  }
  return [
    ...(base.suite === head.suite
      ? compareField('version_differs', 'suiteVersion')
      : compareField('suite_differs', 'suite')),
    ...compareField('seed_differs', 'seed'),
    ...compareField('judge_differs', 'judge'),
    ...compareField('user_differs', 'user'),
  ]
}

export function warningsOf(base: Side, head: Side, { pairs, onlyInBase, onlyInHead }: Pairing): Note[] {
  const comparable = pairs.filter((pair) => pair.head.paired.length > 0)
  const modelsWhere = (holds: (pair: ModelPair) => boolean): string[] =>
    comparable.filter(holds).map((pair) => pair.head.model)
  const hasUnpaired = ({ episodes, paired }: PairedSide): boolean => paired.length < episodes.length
  const withUnpaired = modelsWhere((pair) => hasUnpaired(pair.base) || hasUnpaired(pair.head))
  const withFewTasks = modelsWhere((pair) => countTasks(pair.head.paired) < MIN_DECISIVE)
  const lacksProvenance = [base, head].some(({ provenance, episodes }) => !provenance && episodes.length > 0)
  return [
    ...notesAbout('only_in_base', onlyInBase),
    ...notesAbout('only_in_head', onlyInHead),
    ...notesAbout('too_few_tasks', withFewTasks),
    ...notesAbout('unpaired_episodes', withUnpaired),
    ...(isUnfinished(base) ? [noteOf('base_unfinished')] : []),
    ...(lacksProvenance ? [noteOf('no_provenance')] : []),
    ...(base.provenance && head.provenance ? setupWarnings(base.provenance, head.provenance) : []),
  ]
}
