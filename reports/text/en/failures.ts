import type { Diagnosis } from '../../../src/core/episode-result.ts'
import { ENGLISH_CLAUSES } from '../../../src/scoring/diagnosis-text.ts'
import { count, formatInteger, percent } from '../../components/format.ts'
import { type Html, html } from '../../components/html.ts'

const kinds: Record<Diagnosis['kind'], { name: string; meaning: string }> = {
  wrong_choice: { name: 'wrong choice', meaning: 'It took the right kind of action, on the wrong thing.' },
  missing_step: { name: 'missing step', meaning: 'It left out something that the task needs.' },
  unwanted_action: { name: 'unwanted action', meaning: 'It did something that was not asked for, or did it twice.' },
  wrong_detail: {
    name: 'wrong detail',
    meaning: 'It chose the right thing, and got a date, a name or a number wrong.',
  },
  fact_not_told: { name: 'fact not told', meaning: 'No reply held a fact that the user needed.' },
  wrong_answer: { name: 'wrong answer', meaning: 'Its answer was not the expected one.' },
  test_failed: {
    name: 'test not passed',
    meaning: 'The program exited with 1, as a test runner does when a test fails.',
  },
  timeout: { name: 'timeout', meaning: 'The program ran out of time.' },
  turn_limit: { name: 'turn limit', meaning: 'It ran out of turns.' },
  cost_limit: { name: 'cost limit', meaning: 'It reached the most that an episode may cost.' },
  cut_off_reply: { name: 'cut-off reply', meaning: 'A reply hit the output cap. A higher cap may change the score.' },
  bad_tool_calls: { name: 'bad tool calls', meaning: 'Its calls were refused, and it never recovered.' },
  error: { name: 'error', meaning: 'A fault outside the model, which counts in no score.' },
}

export const diagnoses = {
  kinds,
  clauses: ENGLISH_CLAUSES,
  /** Says in a few words what an error's message does, which English has no need of. */
  /** A sentence as it is written after a colon. */
  afterColon: (sentence: string): string => sentence,
  gistOfError: (_code: string): string | undefined => undefined,
  transcriptOf: (attempt: string) => `Transcript of ${attempt}`,
  andMore: (shown: Html, rest: number) => html`${shown} and ${formatInteger(rest)} more`,
  rarer: (episodes: number) => `And ${count(episodes, 'more episode')}, in rarer ways.`,
}

export const failures = {
  title: 'Why they failed',
  none: (withoutBaselines: boolean): string =>
    withoutBaselines ? 'Baselines aside, no episode failed.' : 'No episode failed.',
  summary: (failed: number, graded: number, kindList: Html, withoutBaselines: boolean) =>
    html`${withoutBaselines && 'Baselines aside, '}${formatInteger(failed)} of ${count(graded, 'graded episode')} failed: ${kindList}.`,
  byRule:
    'A diagnosis is worked out by rule, from the difference between what the episode did and what the task needed.',
  judge: (judge: Html) => html`Where the suite asks for a judge, that was ${judge}.`,
  byTask: 'By task',
  byModel: 'By model',
  nextTasks: (shown: number, all: number) => `The next ${shown} of ${formatInteger(all)} tasks with failures`,
  moreTasks: (tasks: number) => count(tasks, 'more task'),
  distractors: (tools: Html) => html`Distractors are tools that no task needs: ${tools}.`,
  noCallers: 'No model called one.',
  callers: (models: Html, _count: number) => html`${models} called one or more.`,
  lastColumns: 'The last columns count calls in all episodes, passed ones too.',
  tableLabel: 'Failures by model',
  failed: 'Failed',
  refused: 'Refused calls',
  refusedHint: 'Tool calls that ran nothing, in all episodes',
  distractorCalls: 'Distractor calls',
  commonest: 'Each model’s commonest failures',
}

export const errors = {
  summary: (errored: number, share: number) =>
    `${count(errored, 'episode')} (${percent(share)}) could not be graded, because of a fault outside the model such as a refused key or a timeout.`,
  remedy: (command: Html, errored: number) => html`${command} runs ${errored === 1 ? 'it' : 'them'} again.`,
}
