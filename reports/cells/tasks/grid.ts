import type { Outcome } from '../../../src/scoring/snapshot.ts'
import { attributes, type Content, type Html, html } from '../../parts/html.ts'
import { attemptText, KINDS, modelLabel, modelText, taskLabel } from '../../parts/labels.ts'
import { scroller } from '../../parts/table.ts'
import { count, integer, NOTHING, points, shorten } from '../../parts/words.ts'
import type { Report, TaskResult } from '../../report.ts'

/** A page with more squares than this is slow to open, so the grid keeps the hardest tasks. */
const MOST_SQUARES = 10_000
const MOST_TASKS = 500
/** Up to this many, each episode has a square of its own. */
const MOST_EPISODES = 2500

const GLYPHS = { passed: '✓', failed: '✕', error: '!' }

function square(href: string | undefined, className: string, tip: string, content: string): Html {
  const shared = attributes({ class: className, title: tip })
  return href ? html`<a href="${href}"${shared}>${content}</a>` : html`<span${shared}>${content}</span>`
}

function episodeSquare({ links }: Report, episode: Outcome): Html {
  const { status, diagnosis } = episode
  const outcome = status === 'failed' && diagnosis ? KINDS[diagnosis.kind].name : status
  return square(links.episode(episode.id), status, `${attemptText(episode)}: ${outcome}`, GLYPHS[status])
}

/** One square for all of a model's episodes on a task. It opens a failure if there is one, since those tell the most. */
function summarySquare({ links }: Report, episodes: Outcome[]): Html {
  const passes = episodes.filter(({ status }) => status === 'passed').length
  const failures = episodes.filter(({ status }) => status === 'failed')
  const href = [...failures, ...episodes].map(({ id }) => links.episode(id)).find(Boolean)
  const graded = passes + failures.length
  if (graded === 0) return square(href, 'error', count(episodes.length, 'error'), GLYPHS.error)
  const tip = `${passes} of ${graded} passed`
  if (passes === graded || passes === 0) {
    const status = passes === 0 ? 'failed' : 'passed'
    return square(href, status, tip, GLYPHS[status])
  }
  return square(href, 'mixed', tip, points(passes / graded))
}

function key(itemised: boolean, linked: boolean): Html {
  const sample = (className: string, glyph: string, meaning: string): Html =>
    html`<span class="entry"><span class="${className}">${glyph}</span> ${meaning}</span> `
  const squares = itemised
    ? [sample('passed', GLYPHS.passed, 'passed'), sample('failed', GLYPHS.failed, 'failed')]
    : [
        sample('passed', GLYPHS.passed, 'all passed'),
        sample('mixed', '50', 'percent passed'),
        sample('failed', GLYPHS.failed, 'all failed'),
      ]
  const opens = itemised ? 'Each square opens its transcript.' : 'Each square opens a transcript, a failed one first.'
  return html`<p class="note squares key">${squares}${sample('error', GLYPHS.error, 'error')}${linked && html`<span class="needs-links">${opens}</span>`}</p>`
}

/** Models down the side when the tasks fit across the page, since names read best level. Otherwise tasks go down. */
export function grid(report: Report): Html {
  const { leaderboard, snapshot, episodes } = report
  const tasks = report.tasks.slice(0, Math.min(MOST_TASKS, Math.floor(MOST_SQUARES / leaderboard.length)))
  const each = snapshot.repetitions * (snapshot.settings.variants ?? 1)
  const across = tasks.length <= 12 && tasks.every(({ id }) => id.length <= 12)
  const columns = across ? tasks.length : leaderboard.length
  const itemised = each === 1 || (each <= 5 && columns * each <= 30 && snapshot.episodes.length <= MOST_EPISODES)

  const cell = (model: string, { id }: TaskResult): Html => {
    const found = episodes.get(model)?.get(id) ?? []
    if (found.length === 0) return html`<td>${NOTHING}</td>`
    return html`<td>${itemised ? found.map((episode) => episodeSquare(report, episode)) : summarySquare(report, found)}</td>`
  }
  const row = (heading: Content, cells: Html[]): Html => html`<tr><th scope="row">${heading}</th>${cells}</tr>`
  const upright = leaderboard.length > 4
  const head = across
    ? tasks.map(({ id, summary }) => html`<th scope="col"${attributes({ title: summary })}>${id}</th>`)
    : leaderboard.map(
        ({ model }) =>
          html`<th scope="col" title="${model}"><span${attributes({ class: upright && 'upright' })}>${modelText(model)}</span></th>`,
      )
  const rows = across
    ? leaderboard.map(({ model }) =>
        row(
          modelLabel(model),
          tasks.map((task) => cell(model, task)),
        ),
      )
    : tasks.map((task) =>
        row(
          taskLabel({ id: shorten(task.id, 300) }),
          leaderboard.map(({ model }) => cell(model, task)),
        ),
      )

  const rest = report.tasks.length - tasks.length
  return html`${key(
    itemised,
    snapshot.episodes.some(({ id }) => report.links.episode(id)),
  )}
    ${scroller(
      'Outcomes by model and task',
      html`<table class="grid squares"><thead><tr><th scope="col">${across ? 'Model' : 'Task'}</th>${head}</tr></thead><tbody>${rows}</tbody></table>`,
      rows.length > 40 ? 'tall' : '',
    )}
    ${rest > 0 && html`<p class="note">These are the ${integer(tasks.length)} hardest tasks. The exported episodes hold the other ${integer(rest)}.</p>`}`
}
