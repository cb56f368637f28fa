import type { Report, Section } from '../analysis.ts'
import { type Content, html, join } from '../components/html.ts'
import { modelName } from '../components/labels.ts'
import { computeFindings, FEW_TASKS, type Findings, NEAR_TOP, rankingBasis } from '../findings.ts'
import * as caveats from './verdict/caveats.ts'
import { leftOutModels, reusedEpisodes } from './verdict/provenance.ts'
import { bestModel, certainty, type DecidingPair, decidingPair, headline } from './verdict/recommendation.ts'
import { ungraded, whatIsKnown } from './verdict/unranked.ts'

/** Why the headline might not survive more data. */
function provisionalReasons(report: Report, findings: Findings, pair: DecidingPair | null): Content[] {
  const { status, repetitions } = report.snapshot
  const { shared } = report
  const { reasons } = report.text.verdict
  if (findings.leaders.length === 0) return []
  const basis = rankingBasis(report)
  const sharedPart = shared.slots / (shared.plannedSamples * repetitions)
  const unranked = report.focus.filter(({ rank }) => rank === null).length
  const trainedOnTest = findings.nearTop.find(({ model }) => report.facts.get(model)?.trainedOn?.same)
  return [
    trainedOnTest !== undefined && reasons.trainedOnTest(modelName(report, trainedOnTest.model)),
    status === 'running' && reasons.running,
    status !== 'running' && status !== 'done' && reasons.endedEarly,
    status === 'done' && unranked > 0 && reasons.unranked(unranked),
    basis !== null && sharedPart < 1 - NEAR_TOP && reasons.partial(basis),
    shared.tasks < FEW_TASKS && reasons.fewTasks(shared.tasks),
    pair?.comparison.separated === false && reasons.inseparable,
  ].filter((reason) => reason !== false)
}

export function verdictSection(report: Report): Section {
  const words = report.text.verdict
  const findings = computeFindings(report)
  const pair = decidingPair(report, findings)
  const reasons = provisionalReasons(report, findings, pair)
  const body = html`<p class="headline">${headline(report, findings)}</p>
    ${reasons.length > 0 && html`<p class="provisional"><strong>${words.provisional}</strong> ${join(reasons, '; ')}.</p>`}
    <div class="findings">${[
      whatIsKnown(report, findings),
      caveats.sharedBasis(report),
      bestModel(report, findings),
      caveats.allFailed(report, findings),
      pair && certainty(report, pair),
      caveats.stability(report),
      caveats.hardestTask(report),
      caveats.saturation(report, findings),
      caveats.unjudged(report),
      ungraded(report, findings),
      leftOutModels(report),
      reusedEpisodes(report),
      caveats.baselines(report),
    ]}</div>${caveats.nextStep(report)}`
  return { id: 'verdict', title: words.title, body }
}
