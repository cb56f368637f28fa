import { LIMITS } from '../../src/core/limits.ts'
import type { Standing } from '../../src/scoring/leaderboard.ts'
import { mean } from '../../src/scoring/statistics.ts'
import { rankByUtility, sharesOf, type UtilityTerms } from '../../src/scoring/utility.ts'
import { episodesOf, type Report, type Section } from '../analysis.ts'
import { trainCommand } from '../commands.ts'
import { type Html, html } from '../components/html.ts'
import { modelName } from '../components/labels.ts'
import { commandBlock, note, paragraph } from '../components/prose.ts'
import { scroller } from '../components/table.ts'
import { AXES, type ByAxis } from '../components/weights.ts'
import { scoreOf } from '../findings.ts'
import { modelsToChooseFrom } from '../saving.ts'
import { importAgain, whoIsLeftOut } from './saving.ts'

const DEFAULT_WEIGHTS: ByAxis = { outcome: 1, cost: 0.2, latency: 0 }

interface Candidate extends UtilityTerms {
  standing: Standing
  /** Null if none of its episodes was timed. */
  latencyMs: number | null
}

/** A router weighs the time of one turn, since that is what each of its choices costs. */
function latencyPerTurn(report: Report, standing: Standing): number | null {
  const timed = episodesOf(report, standing).filter(
    (episode) => episode.status !== 'error' && episode.latencyMs > 0 && report.shared.has(episode),
  )
  return timed.length > 0 ? mean(timed.map(({ latencyMs, turns }) => latencyMs / Math.max(1, turns))) : null
}

/** What a router that is trained on this evaluation knows of each model, before it reads a prompt. */
function candidatesOf(report: Report, members: Standing[]): Candidate[] {
  const latencies = members.map((standing) => latencyPerTurn(report, standing))
  const costShares = sharesOf(members.map(({ costPerRunUsd }) => costPerRunUsd))
  // Where nothing has been timed, a router takes a cheaper model to be faster.
  const latencyShares = latencies.some((latency) => latency !== null) ? sharesOf(latencies) : costShares
  return members.map((standing, index) => ({
    id: standing.model,
    standing,
    latencyMs: latencies[index] ?? null,
    quality: scoreOf(standing),
    costShare: costShares[index] ?? 1,
    latencyShare: latencyShares[index] ?? 1,
    turnShare: 1,
  }))
}

function slider({ text }: Report, axis: keyof ByAxis): Html {
  return html`<div><label for="weight-${axis}">${text.weights.axes[axis]}</label>
    <input id="weight-${axis}" name="${axis}" type="range" min="0" max="1" step="0.05" value="${DEFAULT_WEIGHTS[axis]}" autocomplete="off">
    <span aria-hidden="true">${text.browser.weight(DEFAULT_WEIGHTS[axis])}</span></div>`
}

/** Not a `dataTable`, since the weights decide its order. Each row holds what the script needs to rank it again. */
function ranking(report: Report, ranked: Candidate[]): Html {
  const { text, format } = report
  const isTimed = ranked.some(({ latencyMs }) => latencyMs !== null)
  const rows = ranked.map(
    ({ standing, latencyMs, ...terms }) => html`<tr data-terms="${JSON.stringify(terms)}">
      <th scope="row" class="name">${modelName(report, standing.model)}</th><td>${format.rate(standing.mean, 1)}</td>
      <td>${format.usd(standing.costPerRunUsd)}</td>${isTimed && html`<td>${format.duration(latencyMs)}</td>`}</tr>`,
  )
  const titles = [text.terms.score, text.terms.costPerRun, ...(isTimed ? [text.weights.latencyPerTurn] : [])]
  const head = html`<th scope="col" class="name">${text.terms.model}</th>${titles.map((title) => html`<th scope="col" class="number">${title}</th>`)}`
  return scroller(
    text.weights.tableLabel,
    html`<table class="choices"><thead><tr>${head}</tr></thead><tbody>${rows}</tbody></table>`,
  )
}

/** The order of the router that its command creates, by that router's own rule and among the same models. */
export function preferencesSection(report: Report): Section | null {
  const { snapshot, contenders, text } = report
  const words = text.weights
  const eligible = modelsToChooseFrom(report)
  const models = eligible.slice(0, LIMITS.members)
  const members = contenders.filter(({ model }) => models.includes(model))
  const ranked = rankByUtility(candidatesOf(report, members), DEFAULT_WEIGHTS)
  const [first] = ranked
  if (!first || ranked.length < 2) return null
  const weights = html`<span data-weights="words">${text.browser.weights(DEFAULT_WEIGHTS)}</span>`
  const choice = html`<strong data-choice>${modelName(report, first.id)}</strong>`
  const command = html`${trainCommand(snapshot, models, '--preferences')} '<span data-weights="json">${JSON.stringify(DEFAULT_WEIGHTS)}</span>'`
  const obstacle = importAgain(report, models)
  const howToCreate = obstacle
    ? paragraph(obstacle)
    : [paragraph(words.command), commandBlock(command), snapshot.importedFrom && note(words.registerFirst)]
  const body = html`${paragraph(weights, words.intro, words.choice(choice))}
    <div class="sliders needs-script" role="group" aria-label="${words.slidersLabel}">${AXES.map((axis) => slider(report, axis))}</div>
    ${ranking(report, ranked)}
    ${note(words.rule, whoIsLeftOut(report, eligible))}
    ${howToCreate}`
  return { id: 'preferences', title: words.title, body }
}
