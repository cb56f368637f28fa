import { describeMargin } from '../../src/scoring/race/wording.ts'
import {
  describeDifference,
  describePromotion,
  describeTrialSaving,
  describeVerdict,
  signedUsd,
} from '../../src/scoring/trial/wording.ts'
import type { Section } from '../analysis.ts'
import { count } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { modelLabel } from '../components/labels.ts'
import { caution } from '../components/table.ts'
import type { TrialSnapshot } from './snapshot.ts'

export function headline(trial: TrialSnapshot): Html {
  const [control, candidate] = [modelLabel(trial.control), modelLabel(trial.candidate)]
  const margin = describeMargin(trial)
  if (trial.verdict === 'worse')
    return html`${candidate} is worse than ${control} by more than ${margin}, and gets no new episodes.`
  if (trial.verdict === 'undecided')
    return html`It is not yet known whether ${candidate} is within ${margin} of ${control}.`
  const [low = 0, high = 0] = trial.saving?.interval ?? []
  const total = trial.saving?.total ?? 0
  const money = [
    low > 0 && `, and has saved ${signedUsd(total)}`,
    high < 0 && `, but has cost ${signedUsd(-total)} more`,
  ]
  return html`${candidate} is safe: it is within ${margin} of ${control}${money}.`
}

function nextStep({ model, status, verdict }: TrialSnapshot): Content {
  const command = (action: string): Html => html`<code>rostrum trial ${action} ${model}</code>`
  if (status === 'ended') return null
  if (status === 'promoted') return html`<p><strong>To roll back,</strong> run ${command('stop')}.</p>`
  return (
    verdict === 'safe' &&
    html`<p><strong>To give it all new episodes,</strong> run ${command('promote')}. The application need not change.</p>`
  )
}

export function verdictSection(trial: TrialSnapshot): Section {
  const difference = describeDifference(trial)
  const promotion = describePromotion(trial)
  const hasFallen = trial.promoted?.hasFallen
  const { errors } = trial.arms[1]
  const body = html`<p class="headline">${headline(trial)}</p>
    ${trial.verdict === 'undecided' && html`<p class="provisional"><strong>Undecided:</strong> ${describeVerdict(trial)}</p>`}
    ${hasFallen && caution(promotion)}
    <div class="findings">${[
      difference && html`<p><strong>Quality.</strong> ${difference}</p>`,
      html`<p><strong>Saved.</strong> ${describeTrialSaving(trial)}</p>`,
      promotion && !hasFallen && html`<p><strong>Promoted.</strong> ${promotion}</p>`,
      errors > 0 &&
        html`<p><strong>Errors.</strong> The candidate had an error in ${count(errors, 'episode')}. Each counts as failed, even if the control then did the job.</p>`,
      nextStep(trial),
    ]}</div>`
  return { id: 'verdict', title: 'Verdict', body }
}
