import { LIMITS } from '../../src/core/limits.ts'
import { isScripted } from '../../src/scoring/leaderboard.ts'
import { rewardsOf } from '../../src/scoring/reward.ts'
import { mean } from '../../src/scoring/statistics.ts'
import type { Report, Section } from '../analysis.ts'
import { capitalise, count } from '../components/format.ts'
import { type Html, html } from '../components/html.ts'
import { modelLabel } from '../components/labels.ts'
import { scroller } from '../components/table.ts'
import { AXES, type ByAxis, weightedReward, weightsInWords } from '../components/weights.ts'

const DEFAULT_WEIGHTS: ByAxis = { outcome: 1, cost: 0.2, latency: 0 }

interface PreferenceRow {
  model: string
  byAxis: ByAxis
}

/** Each model's mean reward on one task, under one axis alone. The task's shared episodes are one group. */
function rewardsOnTask({ episodes, shared }: Report, models: string[], task: string, axis: keyof ByAxis): number[] {
  const byModel = models.map((model) => episodes.get(model)?.get(task)?.filter(shared.has) ?? [])
  const group = byModel.flat()
  // An unknown cost counts as the highest, so that it cannot look cheap.
  const highestCost = group.reduce((most, { cost }) => Math.max(most, cost ?? 0), 0) || 1
  const rollouts = group.map(({ status, cost, latencyMs }) => ({
    passed: status === 'passed',
    cost: cost ?? highestCost,
    latency: latencyMs,
  }))
  const rewards = rewardsOf(rollouts, { outcome: 0, cost: 0, latency: 0, [axis]: 1 })
  return byModel.map(({ length }) => mean(rewards.splice(0, length)))
}

function rowsOf(report: Report, models: string[], tasks: string[]): PreferenceRow[] {
  const [outcome = [], cost = [], latency = []] = AXES.map((axis) => {
    const byTask = tasks.map((task) => rewardsOnTask(report, models, task, axis))
    return models.map((_, index) => Number(mean(byTask.map((rewards) => rewards[index] ?? 0)).toFixed(4)))
  })
  return models.map((model, index) => ({
    model,
    byAxis: { outcome: outcome[index] ?? 0, cost: cost[index] ?? 0, latency: latency[index] ?? 0 },
  }))
}

function slider(axis: keyof ByAxis): Html {
  return html`<div><label for="weight-${axis}">${capitalise(axis)}</label>
    <input id="weight-${axis}" name="${axis}" type="range" min="0" max="1" step="0.05" value="${DEFAULT_WEIGHTS[axis]}" autocomplete="off">
    <span aria-hidden="true">${DEFAULT_WEIGHTS[axis]}</span></div>`
}

function ranking(rows: readonly PreferenceRow[]): Html {
  const scored = rows
    .map((row) => ({ ...row, reward: weightedReward(DEFAULT_WEIGHTS, row.byAxis) }))
    .sort((a, b) => b.reward - a.reward)
  const top = scored[0]?.reward || 1
  const lines = scored.map(
    ({ model, byAxis, reward }) => html`<tr data-rewards="${JSON.stringify(byAxis)}">
      <th scope="row" class="name">${modelLabel(model)}</th>
      <td><span class="reward"><meter aria-hidden="true" max="${top}" value="${reward}"></meter><span>${reward.toFixed(2)}</span></span></td></tr>`,
  )
  const head = html`<tr><th scope="col" class="name">Model</th><th scope="col">Mean reward</th></tr>`
  const rewards = html`<table class="rewards"><thead>${head}</thead><tbody>${lines}</tbody></table>`
  return scroller('Models by their reward', rewards)
}

function trainCommand(report: Report, models: string[]): Html | null {
  const members = models.filter((model) => !isScripted(model) && !report.facts.get(model)?.members)
  if (members.length < 2) return null
  const command = `rostrum train auto --new --evaluation ${report.snapshot.id} \\
  --models ${members.slice(0, LIMITS.members).join(' ')} \\
  --preferences `
  return html`<p>A router makes this trade for each request. This command creates one with these weights, and trains it on this evaluation.
      If you already have a model called “auto”, it stops and asks for another name:</p>
      <pre tabindex="0"><code>${command}'<span data-weights="json">${JSON.stringify(DEFAULT_WEIGHTS)}</span>'</code></pre>`
}

export function preferencesSection(report: Report): Section | null {
  const models = report.focus.filter(({ rank }) => rank !== null).map(({ model }) => model)
  const isShared = (task: string): boolean => models.every((model) => report.rates.get(model)?.has(task))
  const tasks = report.tasks.map(({ id }) => id).filter(isShared)
  if (models.length < 2 || tasks.length === 0) return null
  const unpriced = report.snapshot.episodes.some(
    ({ model, cost, status }) => cost === null && status !== 'error' && models.includes(model),
  )
  const body = html`<p>The models, ranked by one reward that weighs
      <span data-weights="words">${weightsInWords(DEFAULT_WEIGHTS)}</span>. The reward is relative to these models, and would change if one were added.</p>
    <div class="sliders needs-script" role="group" aria-label="Weights">${AXES.map(slider)}</div>
    ${ranking(rowsOf(report, models, tasks))}
    <p class="note">Each task's episodes are one group, in which outcome, cost and latency are scaled from the worst (0) to the best (1).
      A failed episode earns 0, and a task that all pass earns nothing for its outcome. The mean is over ${count(tasks.length, 'task')}.
      ${unpriced && 'An unknown cost counts as the highest.'}</p>
    ${trainCommand(report, models)}`
  return { id: 'preferences', title: 'By your own weights', body }
}
