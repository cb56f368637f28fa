import type { Role } from '../../../src/core/call.ts'
import type { EpisodeStatus } from '../../../src/core/episode-result.ts'
import type { Nano } from '../../../src/core/money.ts'
import { count, formatCost, formatInteger, spellNumber } from '../../components/format.ts'
import { html } from '../../components/html.ts'

const statuses: Record<EpisodeStatus, string> = { passed: 'passed', failed: 'failed', error: 'error' }

/** Headings and labels that several sections use. */
export const terms = {
  model: 'Model',
  score: 'Score',
  interval: '95% interval',
  cost: 'Cost',
  costPerRun: 'Cost per run',
  calls: 'Calls',
  errors: 'Errors',
  task: 'Task',
  tasks: 'Tasks',
  whatItAsks: 'What it asks',
  data: 'Data',
  yes: 'yes',
  no: 'no',
  free: 'free',
  unknown: 'unknown',
  costUnknown: 'cost unknown',
  scripted: 'scripted',
  statuses,
  role: (role: Role): string => role,
  /** Which of a model's episodes on a task this is. */
  attempt: ({ variant, repetition }: { variant: number | null; repetition: number }) =>
    variant === null ? `run ${repetition}` : `variant ${variant}, run ${repetition}`,
  /** A text of Rostrum's own that reaches a report as data, such as a built-in suite's description. */
  builtIn: (text: string) => text,
  /** Before a message that is shown as it was recorded, and so may be in another language than the page. */
  untranslated: '',
}

/** How far an evaluation has come. A race may end before its total. */
export interface Progress {
  finished: number
  total: number
  isRace: boolean
}

function progressOf({ finished, total, isRace }: Progress): string {
  return `${formatInteger(finished)} of ${isRace ? 'at most ' : ''}${count(total, 'episode')}`
}

export const page = {
  locale: 'en_GB',
  kicker: 'Evaluation',
  contents: 'Contents',
  madeWith: 'Made with Rostrum.',
  notes: 'The author’s notes',
  titleOfOne: (model: string, suite: string) => `${model} on ${suite}`,
  titleOfModels: (models: number, suite: string) => `${spellNumber(models)} models on ${suite}`,
  titleOfBaselines: (models: number, suite: string) => `${spellNumber(models)} scripted baselines on ${suite}`,
  models: (models: number) => count(models, 'model'),
  tasks: (tasks: number) => count(tasks, 'task'),
  variants: (variants: number) => count(variants, 'variant'),
  repetitions: (repetitions: number) => count(repetitions, 'repetition'),
  episodes: (episodes: number) => count(episodes, 'episode'),
  importedEpisodes: (episodes: number) => count(episodes, 'imported episode'),
  racedEpisodes: (finished: number, total: number) =>
    `a race, ${formatInteger(finished)} of ${count(total, 'episode')}`,
  spent: (cost: Nano) => `${formatCost(cost)} spent`,
  spentAtLeast: (cost: Nano) => `at least ${formatCost(cost)} spent`,
  episodesFinished: 'Episodes finished',
  running: (progress: Progress) =>
    html`<strong>Still running:</strong> ${progressOf(progress)} have finished, so every figure may change.`,
  stopped: (progress: Progress) => html`<strong>Stopped by its budget</strong> after ${progressOf(progress)}.`,
  cancelled: (progress: Progress) => html`<strong>Cancelled</strong> after ${progressOf(progress)}.`,
  someTranscripts: (held: number, all: number) =>
    `This file holds ${formatInteger(held)} of the ${formatInteger(all)} transcripts, failures first.`,
}
