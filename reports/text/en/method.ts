import type { Nano } from '../../../src/core/money.ts'
import { describeMargin } from '../../../src/scoring/race/wording.ts'
import { count, formatCost, formatDate, formatInteger, proseList } from '../../components/format.ts'
import { type Html, html } from '../../components/html.ts'
import type { Snapshot } from '../../snapshot.ts'

export const method = {
  title: 'Method',
  terms: {
    evaluation: 'Evaluation',
    suite: 'Suite',
    dates: 'Dates',
    repetitions: 'Repetitions',
    race: 'Race',
    variants: 'Variants',
    turnLimit: 'Turn limit',
    timeLimit: 'Time limit',
    replaces: 'In place of',
    importedFrom: 'Imported from',
    reused: 'Reused',
    concurrency: 'Concurrency',
    judge: 'Judge',
    user: 'Simulated user',
    tools: 'Extra tools',
    preferences: 'Preferences',
    constraints: 'Constraints',
    spent: 'Spent',
  },
  suite: (id: string, version: Html) => html`${id}, version ${version}`,
  period: (start: number, end: number) => `${formatDate(start)} to ${formatDate(end)}`,
  race: (within: number, seed: number) =>
    `Within ${describeMargin({ within })} of the best, with the tasks shuffled by seed ${seed}.`,
  extended: (winner: Html) => html`${winner} won, and it was then extended to a full run.`,
  variants: (variants: number, seed: number) => `${formatInteger(variants)} of each task, from seed ${seed}`,
  timeLimit: (seconds: number) => `${formatInteger(seconds)} s for each run of the program`,
  reused: (episodes: number, source: Html) =>
    html`${count(episodes, 'episode')} from ${source}, whose cost is not in what was spent here`,
  concurrency: (episodes: number) => `${count(episodes, 'episode')} at a time`,
  overhead: (model: Html, cost: Nano | null) => html`${model}. Its cost, ${formatCost(cost)}, is charged to no model`,
  noJudge: 'None: no model graded anything',
  spentUnknown: ({ unknownCalls, calls }: Snapshot['spent']) =>
    `Unknown, for ${formatInteger(unknownCalls)} of ${count(calls, 'call')}.`,
  spent: ({ cost, calls, unknownCalls }: Snapshot['spent'], budget: Nano | null) =>
    `${unknownCalls > 0 ? 'At least ' : ''}${formatCost(cost)} in ${count(calls, 'call')}${budget === null ? '' : `, of a budget of ${formatCost(budget)}`}.`,
  unknownCalls: (calls: number) => `The cost of ${formatInteger(calls)} of them is unknown.`,
  estimatedCalls: (calls: number) => `The cost of ${formatInteger(calls)} of them is an estimate.`,

  statistics: 'Statistics',
  unitOfEvidence:
    'Repetitions and variants of one task tend to pass or fail together, so the task is the unit of evidence.',
  rankingStatistics:
    'A score’s interval is Agresti and Coull’s, on the number of independent trials that the tasks are worth. Two models are compared by an exact sign-flip test on their differences by task.',
  raceStatistics:
    'Each pair of models is compared by a sequential betting test on their differences by task, which stays valid however often it is looked at. Its threshold allows for the number of models.',
  byRule: 'This report’s own text is put together by rule: no model is called to write it.',

  prices: 'Models and prices',
  input: 'Input',
  cachedInput: 'Cached input',
  output: 'Output',
  outputCap: 'Output cap',
  outputCapHint:
    'The most tokens in one reply. Where the default cap cut a reply in its reasoning, it was asked for again with a higher one',
  setup: 'Setup',
  kind: (kind: string) => kind,
  local: 'local',
  listPrice: 'list price',
  conductedBy: (conductor: string) => `conducted by ${conductor}`,
  members: (members: string[]) => `over ${members.join(', ')}`,
  policy: (version: number) => `policy ${version}`,
  priceDates: (days: number[]) => html`US dollars for a million tokens, as of ${proseList(days.map(formatDate))}.`,
  priceLists: (lists: Html) => html`List prices are from ${lists}.`,
  reportedCosts: 'Where a provider reported a call’s cost, that figure was used.',
  unpricedCalls: (model: Html, calls: number) =>
    html`${model} had no price for ${count(calls, 'call')}, whose cost is unknown.`,

  repairs: 'Repairs',
  noRepairs: 'No request or reply needed a repair.',
  someRepairs:
    'Where a server’s format strayed from the standard, it was repaired so as not to count against the model.',
  /** A repair's name is an identifier made of English words. */
  repair: (name: string) => html`${name.replaceAll('_', ' ')}`,
  warnings: 'Warnings',

  repeat: 'Repeat it',
  needsModels: 'This command runs it again, on a server that has the same suite and models.',
  needsProgram: 'It takes the author’s own program and tasks, in place of COMMAND and FILE.',
  needsModule: 'It takes the author’s own module, in place of FILE.',
  takesNoBudget: 'It has no budget, since a model’s cost has no known limit.',
  theCommand: 'The command',
  theRequest: 'The same as a request to the API',
  requestNeeds: html`Set <code>ROSTRUM_URL</code> to the server’s address and <code>ROSTRUM_API_KEY</code> to a key.`,
  inClone: html`In a clone of Rostrum, write <code>npm start --</code> for <code>rostrum</code> in this page’s commands.`,
  installed: html`This page’s commands are for a clone of Rostrum. Where it is installed, write <code>rostrum</code> for <code>npm start --</code>.`,
  downloads: (csv: Html, jsonl: Html) => html`Every episode’s result is in one file, as ${csv} or ${jsonl}.`,
  leaderboardAs: (json: Html) => html`The leaderboard is also there as ${json}.`,
}
