import { count, formatInteger, proseList } from '../../components/format.ts'
import { type Html, html } from '../../components/html.ts'

/** Whose results a pass rate is of. */
export interface RateBasis {
  isAveraged: boolean
  withoutBaselines: boolean
}

function passRate({ isAveraged, withoutBaselines }: RateBasis): string {
  return `Pass rate${isAveraged ? ', averaged over the models' : ''}${withoutBaselines ? ' (baselines left out)' : ''}`
}

export const tasks = {
  title: 'Task difficulty',
  allPassed: 'Every graded episode passed.',
  allFailed: 'Every graded episode failed.',
  allMixed: 'Every task was passed in some episodes and failed in others.',
  split({ always, never, mixed }: { always: number; never: number; mixed: number }) {
    const were = (number: number): string => `${formatInteger(number)} ${number === 1 ? 'was' : 'were'}`
    const parts = [
      always > 0 && `${were(always)} always passed`,
      never > 0 && `${were(never)} never passed`,
      mixed > 0 && `${formatInteger(mixed)} went both ways`,
    ]
    return html`Of ${count(always + never + mixed, 'graded task')}, ${proseList(parts.filter(Boolean))}.`
  },
  withoutBaselines: 'Baselines do not count in this.',
  passRate: 'Pass rate',
  barsLabel: 'The pass rate of each task',
  barsTable: 'Pass rate by task',
  barsCaption: (basis: RateBasis) => `${passRate(basis)}, the hardest first.`,
  histogramLabel: 'How many tasks have each pass rate',
  histogramTable: 'Tasks by pass rate',
  histogramCaption: (basis: RateBasis) => `${passRate(basis)}: how many tasks fall in each band, in percent.`,
  never: 'never',
  always: 'always',
  everyModel: 'Every model on every task',
}

export const grid = {
  label: 'Outcomes by model and task',
  errors: (errors: number) => count(errors, 'error'),
  passes: (passes: number, graded: number) => `${formatInteger(passes)} of ${formatInteger(graded)} passed`,
  allPassed: 'all passed',
  percentPassed: 'percent passed',
  allFailed: 'all failed',
  opensOwn: 'Each square opens its transcript.',
  opensOne: 'Each square opens a transcript, a failed one first.',
  hardestOnly: (shown: number, rest: number) =>
    `These are the ${formatInteger(shown)} hardest tasks. The exported episodes hold the other ${formatInteger(rest)}.`,
  firstOnly: (shown: number, rest: number) =>
    `These are the ${formatInteger(shown)} first tasks. The exported episodes hold the other ${formatInteger(rest)}.`,
}

export interface Coverage {
  suite: Html
  tasks: number
  size: number
  variants: number | undefined
  isRace: boolean
}

export const suite = {
  title: 'What it measures',
  coverage({ suite: name, tasks: taken, size, variants, isRace }: Coverage) {
    const which = taken < size ? `${formatInteger(taken)} of its ${count(size, 'task')}` : `its ${count(taken, 'task')}`
    const draws = variants && `, each in ${count(variants, 'variant')} drawn from a seed`
    return html`The suite is ${name}, and this evaluation ${isRace ? 'is a race over' : 'ran'} ${which}${draws}.`
  },
  scope: 'The scores speak for tasks like these, and compare only with scores on the same version of the suite.',
  notShared: 'Its prompts, answers and transcripts are not shared here.',
  writtenBy: (model: Html) => html`This suite is model-written, by ${model}.`,
  allTasks: 'The tasks',
  firstTasks: (shown: number) => `The first ${formatInteger(shown)} tasks`,
}
