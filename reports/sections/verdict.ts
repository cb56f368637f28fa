import type { Report, Section } from '../analysis.ts'
import { count } from '../components/format.ts'
import { html, join } from '../components/html.ts'
import { computeFindings, FEW_TASKS, type Findings, NEAR_TOP, rankingBasis } from '../findings.ts'
import * as caveats from './verdict/caveats.ts'
import { leftOutModels, reusedEpisodes } from './verdict/provenance.ts'
import { bestModel, certainty, type DecidingPair, decidingPair, headline } from './verdict/recommendation.ts'

/** Why the headline might not survive more data. */
function provisionalReasons(report: Report, findings: Findings, pair: DecidingPair | null): string[] {
  const { status, repetitions } = report.snapshot
  const { shared } = report
  if (findings.leaders.length === 0) return []
  const basis = rankingBasis(report)
  const sharedPart = shared.slots / (shared.plannedSamples * repetitions)
  const unranked = report.focus.filter(({ rank }) => rank === null).length
  const trainedOnTest = findings.nearTop.find(({ model }) => report.facts.get(model)?.trainedOn?.same)
  return [
    trainedOnTest !== undefined && `${trainedOnTest.model} was trained on tasks that it is scored on`,
    status === 'running' && 'the evaluation is still running',
    status !== 'running' && status !== 'done' && 'the evaluation ended early',
    status === 'done' && unranked > 0 && `${count(unranked, 'model')} could not be ranked`,
    basis !== null && sharedPart < 1 - NEAR_TOP && `it compares models on only ${basis}`,
    shared.tasks < FEW_TASKS && `it rests on only ${count(shared.tasks, 'task')}`,
    pair?.comparison.separated === false && 'the data cannot separate the top models',
  ].filter((reason) => reason !== false)
}

export function verdictSection(report: Report): Section {
  const findings = computeFindings(report)
  const pair = decidingPair(report, findings)
  const reasons = provisionalReasons(report, findings, pair)
  const body = html`<p class="headline">${headline(report, findings)}</p>
    ${reasons.length > 0 && html`<p class="provisional"><strong>Provisional:</strong> ${join(reasons, '; ')}.</p>`}
    <div class="findings">${[
      caveats.sharedBasis(report),
      bestModel(report, findings),
      caveats.allFailed(report, findings),
      pair && certainty(pair),
      caveats.stability(report),
      caveats.hardestTask(report),
      caveats.saturation(report, findings),
      caveats.unjudged(report),
      caveats.ungraded(report),
      leftOutModels(report),
      reusedEpisodes(report),
      caveats.baselines(report),
      caveats.nextStep(report),
    ]}</div>`
  return { id: 'verdict', title: 'Verdict', body }
}
