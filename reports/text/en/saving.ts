import { formatRate, signedPoints } from '../../../src/core/rates.ts'
import type { ChosenDesign, Saving } from '../../../src/scoring/savings/saving.ts'
import { explainNoSaving, inPoints, perThousand } from '../../../src/scoring/savings/wording.ts'
import { count, percent, proseList } from '../../components/format.ts'
import { type Html, html } from '../../components/html.ts'

const TO = '\u00a0to\u00a0'

export const saving = {
  title: 'What you could save',
  leads: { too_few_tasks: 'Too few tasks to tell.', inconclusive: 'No saving is confirmed.', none: 'Nothing to gain.' },
  /** The best model is named as the page names it. */
  noSaving: (found: Saving) => explainNoSaving(found),
  amount: (usdPerTask: number) => `${perThousand(usdPerTask)} per 1,000 tasks.`,
  /** `single` is the one cheaper model, or null for a cascade. */
  finding(single: Html | null, best: Html, chosen: ChosenDesign) {
    const shares = chosen.costShareInterval.map((end) => formatRate(end)).join(TO)
    const gaps = chosen.differenceInterval.map((end) => signedPoints(end, 1)).join(TO)
    return html`${single ? html`${single} alone` : 'A cascade'} costs ${formatRate(chosen.costShare)}% of what ${best} does (95% interval ${shares}%), and its score differs by ${signedPoints(chosen.difference, 1)} points (${gaps}).`
  },
  tableLabel: 'Held-out score and cost, with 95% intervals',
  choice: 'Choice',
  cascade: 'The cascade',
  perThousand: 'Per 1,000 tasks',
  untilAgreed: (first: Html) => html`It asks ${first} first, and goes on until two answers agree.`,
  untilAccepted: (first: Html) => html`It asks ${first} first, and goes on until your check accepts a result.`,
  reached: (later: { name: Html; share: number }[]) =>
    html`It would have reached ${proseList(later.map(({ name, share }) => html`${name} on ${percent(share)}`))} of the tasks.`,
  create: 'This command creates it:',
  createOnceRegistered: 'This command creates it, once the models are registered under these names:',
  attempts: html`Your application runs the check, and numbers its attempts in the header <code>x-rostrum-attempt</code>. Without that header the last member answers. The saving counts the check’s model calls, and not its time or computing.`,
  importedAnswers:
    'Each imported answer is taken as a model’s one reply. If they are the ends of an agent’s episodes, this saving does not carry over, because a cascade settles each step by itself.',
  method: ({ within, tasks }: Saving) =>
    `This is replayed from this evaluation’s episodes, at no cost, and holds for tasks like these. The choice aims to stay within ${inPoints(within)} of the best model. It was made five times, each without a fifth of the ${count(tasks, 'task')}, and the figures are from the tasks that were left out.`,
  triedCascades: 'Single models and cascades were tried.',
  triedSingles:
    'Only single models were tried. A cascade needs your own check, or three models with answers that can be compared.',
  routerMayDoBetter: 'A router, which reads each prompt, may do better.',
  tryRouters:
    'This command tries routers too, calls no model, and creates the simplest choice that held-out tasks support:',
  tryRoutersOnceRegistered:
    'This command tries routers too, calls no model, and creates the simplest choice that held-out tasks support, once the models are registered under these names:',
}
