import { describeShared } from '../../src/scoring/shared-samples.ts'
import type { Report, Section } from '../analysis.ts'
import { count } from '../components/format.ts'
import { html, join } from '../components/html.ts'
import { FEW_TASKS, type Findings, findingsOf, NEAR } from '../findings.ts'
import {
  allFailed,
  baselines,
  gaps,
  hardestTask,
  nextStep,
  saturation,
  sharedBasis,
  stability,
  unjudged,
} from './verdict/caveats.ts'
import { certainty, decidingPair, headline, scores } from './verdict/recommendation.ts'

/** Why the headline might not survive more data. */
function doubts(report: Report, findings: Findings): string[] {
  const { status, tasks } = report.snapshot
  const { shared } = report
  if (findings.leaders.length === 0) return []
  const pair = decidingPair(report, findings)
  const unranked = report.subjects.filter(({ rank }) => rank === null).length
  const rehearsed = findings.near.find(({ model }) => report.facts.get(model)?.trainedOn?.same)
  return [
    rehearsed !== undefined && `${rehearsed.model} was trained on tasks that it is scored on`,
    status === 'running' && 'the evaluation is still running',
    status !== 'running' && status !== 'done' && 'the evaluation ended early',
    status === 'done' && unranked > 0 && `${count(unranked, 'model')} could not be ranked`,
    shared.samples < shared.plannedSamples * (1 - NEAR) &&
      `it compares models on only ${describeShared(shared, tasks.length)}`,
    shared.tasks < FEW_TASKS && `it rests on only ${count(shared.tasks, 'task')}`,
    pair?.[2].separated === false && 'the data cannot separate the top models',
  ].filter((doubt) => doubt !== false)
}

export function verdict(report: Report): Section {
  const findings = findingsOf(report)
  const reasons = doubts(report, findings)
  const body = html`<p class="headline">${headline(report, findings)}</p>
    ${reasons.length > 0 && html`<p class="provisional"><strong>Provisional:</strong> ${join(reasons, '; ')}.</p>`}
    <div class="findings">${[
      sharedBasis(report),
      scores(report, findings),
      allFailed(report, findings),
      certainty(report, findings),
      stability(report),
      hardestTask(report),
      saturation(report, findings),
      unjudged(report),
      gaps(report),
      baselines(report),
      nextStep(report),
    ]}</div>`
  return { id: 'verdict', title: 'Verdict', body }
}
