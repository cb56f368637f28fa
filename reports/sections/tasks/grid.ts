import { formatRate, NOTHING } from '../../../src/core/rates.ts'
import type { Report, TaskResult } from '../../analysis.ts'
import { shorten } from '../../components/format.ts'
import { attributes, type Html, html } from '../../components/html.ts'
import { GLYPHS, modelName, modelText, nameOf, taskLabel } from '../../components/labels.ts'
import { note } from '../../components/prose.ts'
import { scroller } from '../../components/table.ts'
import type { ReportedEpisode } from '../../snapshot.ts'

/** A page with more squares than this is slow to open, so the grid keeps the hardest tasks. */
const MAX_SQUARES = 10_000
const MAX_TASKS = 500
/** Up to this many, each episode has a square of its own. */
const MAX_EPISODES = 2500

function square(href: string | undefined, className: string, tip: string, content: string): Html {
  const common = attributes({ class: className, title: tip })
  return href ? html`<a href="${href}"${common}>${content}</a>` : html`<span${common}>${content}</span>`
}

function episodeSquare({ links, text }: Report, episode: ReportedEpisode): Html {
  const { status, diagnosis } = episode
  const outcome =
    status === 'failed' && diagnosis ? text.diagnoses.kinds[diagnosis.kind].name : text.terms.statuses[status]
  return square(links.episode(episode.id), status, `${text.terms.attempt(episode)}: ${outcome}`, GLYPHS[status])
}

/** One square for all of a model's episodes on a task. It links to a failure if there is one, as the most useful. */
function summarySquare({ links, text }: Report, episodes: ReportedEpisode[]): Html {
  const passes = episodes.filter(({ status }) => status === 'passed').length
  const failures = episodes.filter(({ status }) => status === 'failed')
  const href = [...failures, ...episodes].map(({ id }) => links.episode(id)).find(Boolean)
  const graded = passes + failures.length
  if (graded === 0) return square(href, 'error', text.grid.errors(episodes.length), GLYPHS.error)
  const tip = text.grid.passes(passes, graded)
  if (passes === graded || passes === 0) {
    const status = passes === 0 ? 'failed' : 'passed'
    return square(href, status, tip, GLYPHS[status])
  }
  return square(href, 'mixed', tip, formatRate(passes / graded))
}

function legend({ text }: Report, itemised: boolean, linked: boolean): Html {
  const words = text.grid
  const { statuses } = text.terms
  const sample = (className: string, glyph: string, meaning: string): Html =>
    html`<span class="entry"><span class="${className}">${glyph}</span> ${meaning}</span> `
  const squares = itemised
    ? [sample('passed', GLYPHS.passed, statuses.passed), sample('failed', GLYPHS.failed, statuses.failed)]
    : [
        sample('passed', GLYPHS.passed, words.allPassed),
        sample('mixed', '50', words.percentPassed),
        sample('failed', GLYPHS.failed, words.allFailed),
      ]
  const opens = itemised ? words.opensOwn : words.opensOne
  return html`<p class="note squares key">${squares}${sample('error', GLYPHS.error, statuses.error)}${linked && html`<span class="needs-links">${opens}</span>`}</p>`
}

type DrawCell = (model: string, task: TaskResult) => Html

function tasksAsColumns(report: Report, models: string[], tasks: TaskResult[], cell: DrawCell): Html {
  const head = tasks.map(({ id, summary }) => html`<th scope="col"${attributes({ title: summary })}>${id}</th>`)
  const rows = models.map(
    (model) => html`<tr><th scope="row">${modelName(report, model)}</th>${tasks.map((task) => cell(model, task))}</tr>`,
  )
  return html`<thead><tr><th scope="col">${report.text.terms.model}</th>${head}</tr></thead><tbody>${rows}</tbody>`
}

function tasksAsRows(report: Report, models: string[], tasks: TaskResult[], cell: DrawCell): Html {
  const rotated = attributes({ class: models.length > 4 && 'upright' })
  const head = models.map(
    (model) =>
      html`<th scope="col" title="${nameOf(report, model)}"><span${rotated}>${modelText(model, 30, report)}</span></th>`,
  )
  const described =
    models.length <= 12 && tasks.every(({ id, summary, prompt }) => id.length <= 24 && (summary ?? prompt))
  const rows = tasks.map((task) => {
    const cells = models.map((model) => cell(model, task))
    const about = described && html`<td class="about">${shorten(task.summary ?? task.prompt ?? '', 60)}</td>`
    return html`<tr><th scope="row">${taskLabel({ id: task.id }, 40)}</th>${cells}${about}</tr>`
  })
  const last = described && html`<th scope="col" class="about">${report.text.terms.whatItAsks}</th>`
  return html`<thead><tr><th scope="col">${report.text.terms.task}</th>${head}${last}</tr></thead><tbody>${rows}</tbody>`
}

/** Tasks are the columns if they fit across the page, since models' names then need no rotating. */
export function outcomeGrid(report: Report, kept: 'hardest' | 'first' = 'hardest'): Html {
  const { leaderboard, snapshot, episodes } = report
  const tasks = report.tasks.slice(0, Math.min(MAX_TASKS, Math.floor(MAX_SQUARES / leaderboard.length)))
  const perCell = snapshot.repetitions * (snapshot.settings.variants ?? 1)
  const across = tasks.length <= 12 && tasks.every(({ id }) => id.length <= 12)
  const columns = across ? tasks.length : leaderboard.length
  const fits = perCell <= 5 && columns * perCell <= 30 && snapshot.episodes.length <= MAX_EPISODES
  const itemised = perCell === 1 || fits
  const cell: DrawCell = (model, { id }) => {
    const found = episodes.get(model)?.get(id) ?? []
    if (found.length === 0) return html`<td>${NOTHING}</td>`
    return html`<td>${itemised ? found.map((episode) => episodeSquare(report, episode)) : summarySquare(report, found)}</td>`
  }
  const drawTable = across ? tasksAsColumns : tasksAsRows
  const models = leaderboard.map(({ model }) => model)
  const drawn = html`<table class="grid squares">${drawTable(report, models, tasks, cell)}</table>`
  const linked = snapshot.episodes.some(({ id }) => report.links.episode(id))
  const words = report.text.grid
  const whichTasks = kept === 'hardest' ? words.hardestOnly : words.firstOnly
  const rest = report.tasks.length - tasks.length
  return html`${legend(report, itemised, linked)}${scroller(words.label, drawn, tasks.length > 40 ? 'tall' : '')}
    ${rest > 0 && note(whichTasks(tasks.length, rest))}`
}
