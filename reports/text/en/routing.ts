import type { Nano } from '../../../src/core/money.ts'
import { count, formatCost, formatInteger, percent } from '../../components/format.ts'
import { type Html, html } from '../../components/html.ts'
import type { CheckCounts } from '../../snapshot.ts'

export const routers = {
  title: 'Where the calls went',
  agreeing: (cascade: Html) =>
    html`${cascade} asked its members in turn at each step, until two agreed. Its cost includes the replies that it did not use.`,
  verifying: (cascade: Html) =>
    html`${cascade} had its members play each episode in turn, until the check accepted one. Its cost includes the replies that it did not use.`,
  trained: (router: Html, version: number) =>
    html`${router} chose a model for each turn, with version ${version} of its policy.`,
  untrained: (router: Html) => html`${router} chose a model for each turn, untrained, by prices and earlier results.`,
  trainedOnThese: (router: Html, same: number, tasks: number) =>
    html`${router} was trained on ${formatInteger(same)} of these ${count(tasks, 'task')}, so its score here flatters it. Evaluate it on other tasks, or on variants with another seed.`,
  trainedOnVariants: (related: number, tasks: number) =>
    `It learnt from other variants of ${formatInteger(related)} of these ${count(tasks, 'task')}, and from none that ran here. Its score holds for tasks of these kinds.`,
  tableLabel: (router: string) => `The calls of ${router}`,
  shareOfCalls: 'Share of calls',
  atLeast: (cost: Nano) => `at least ${formatCost(cost)}`,
}

export const check = {
  title: 'How good the check is',
  summary({ accepted, acceptedWrong, rejected, rejectedRight }: CheckCounts) {
    const share = acceptedWrong > 0 ? ` (${percent(acceptedWrong / accepted)})` : ''
    return `The check accepted ${count(accepted, 'result')}, and the grader failed ${formatInteger(acceptedWrong)} of them${share}. It rejected ${formatInteger(rejected)}, of which the grader passed ${formatInteger(rejectedRight)}.`
  },
  stakes:
    'In a cascade, a wrong result that is accepted lowers the score, and a right one that is rejected costs another attempt.',
  attempts: 'A cascade’s row counts each of its attempts.',
  tableLabel: 'The check against the grader',
  accepted: 'Accepted',
  butWrong: 'But wrong',
  butWrongHint: 'Accepted results that the grader failed',
  rejected: 'Rejected',
  butRight: 'But right',
  butRightHint: 'Rejected results that the grader passed',
}

/** Some experts, their share of a conductor's delegations, and the share that an even spread would give them. */
export interface ExpertShare {
  names: Html
  experts: number
  share: number
  even: number
}

function describeShare({ share, even }: ExpertShare): string {
  return `${percent(share)} of its delegations, where an even spread would give ${percent(even)}`
}

export const delegation = {
  title: 'Who did the work',
  steps: (conductor: Html, delegations: number, toolCalls: number) =>
    html`Its conductor, ${conductor}, took ${count(delegations + toolCalls, 'step')}: ${count(delegations, 'delegation')} and ${count(toolCalls, 'tool call')}.`,
  toCostliest: ({ names }: ExpertShare, ofSteps: number) =>
    html`It sent ${percent(ofSteps)} of the steps to the most expensive model, ${names}.`,
  favoursCostliest: (taken: ExpertShare) =>
    html`The conductor favours the most expensive model: ${taken.names} took ${describeShare(taken)}.`,
  askedToSave: 'The preferences asked it to save.',
  notAskedToSave: 'No weight on cost asked it to do otherwise.',
  favoursFamily: (taken: ExpertShare) =>
    html`The conductor favours its own family: ${taken.names} took ${describeShare(taken)}.`,
  modelOrTool: 'Model or tool',
  share: 'Share',
  meanLatency: 'Mean latency',
  againstPreferences: 'Compared with its preferences:',
  favoured: (names: Html, followed: number, steps: number) =>
    html`They favoured ${names}, which took ${formatInteger(followed)} of its ${count(steps, 'step')}${followed > 0 && ` (${percent(followed / steps)})`}.`,
  cheapest: (taken: ExpertShare) =>
    html`They put weight on cost, and the cheapest expert, ${taken.names}, took ${describeShare(taken)}.`,
  fastest: (taken: ExpertShare) =>
    html`They put weight on latency, and the fastest expert, ${taken.names}, took ${describeShare(taken)}.`,
  givenTools: 'Calls of the tools that every model had',
}
