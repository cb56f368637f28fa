import { DIAGNOSIS_KINDS } from '../../src/core/episode-result.ts'
import { groupBy } from '../../src/core/group-by.ts'
import type { Standing } from '../../src/scoring/leaderboard.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { episodesOf, type Report, type Section, type TaskResult } from '../analysis.ts'
import { bySize, causes, modelOf } from '../components/diagnosis-list.ts'
import { capitalise, count, integer, list, shorten } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { KINDS, modelLabel, taskLabel, taskText } from '../components/labels.ts'
import { type Column, disclosure, table } from '../components/table.ts'
import type { ReportedEpisode } from '../snapshot.ts'

const OPEN_TASKS = 5
const MAX_TASKS = 60

const taskOf = ({ task }: ReportedEpisode): string => taskText(task, 40)

function summary(failed: ReportedEpisode[], graded: number, judge: string | undefined): Html {
  const kinds = bySize(groupBy(failed, ({ diagnosis }) => diagnosis?.kind)).flatMap((group) => {
    const kind = group[0]?.diagnosis?.kind
    return kind ? [`${KINDS[kind].name} (${integer(group.length)})`] : []
  })
  return html`${integer(failed.length)} of ${count(graded, 'graded episode')} failed: ${list(kinds, 6)}. A diagnosis is worked out by rule, from the
    difference between what the episode did and what the task needed.${judge && html` Where the suite asks for a judge, that was ${modelLabel(judge)}.`}`
}

function byTask(report: Report, failed: ReportedEpisode[]): Html {
  const groups = groupBy(failed, ({ task }) => task)
  const tasks = report.tasks.filter(({ id }) => groups.has(id))
  const entry = (task: TaskResult): Html => {
    const episodes = groups.get(task.id) ?? []
    const about = task.summary ?? task.prompt
    return html`<div class="case"><h4>${taskLabel(task)}</h4>${about && html`<p class="note">${shorten(about, 240)}</p>`}
      ${causes(report, episodes, modelOf, 4)}</div>`
  }
  const open = tasks.length <= OPEN_TASKS + 1 ? tasks.length : OPEN_TASKS
  const folded = tasks.slice(open, MAX_TASKS)
  const which =
    tasks.length > MAX_TASKS
      ? `The next ${folded.length} of ${integer(tasks.length)} tasks with failures`
      : count(folded.length, 'more task')
  return html`${tasks.slice(0, open).map(entry)}${folded.length > 0 && disclosure(which, folded.map(entry))}`
}

/** How often each model called a tool that no task needs. */
function distractorCalls({ snapshot }: Report, model: string): number {
  const calls = Object.entries(snapshot.totals.get(model)?.toolCalls ?? {})
  return sum(calls.flatMap(([tool, times]) => (snapshot.suite.distractors.includes(tool) ? times : [])))
}

function distraction(report: Report): Content {
  const { distractors } = report.snapshot.suite
  if (distractors.length === 0) return null
  const tools = list(distractors.map((tool) => html`<code>${tool}</code>`))
  const lured = report.leaderboard.filter(({ model }) => distractorCalls(report, model) > 0)
  const who =
    lured.length === 0
      ? 'No model called one.'
      : html`${list(lured.map(({ model }) => modelLabel(model)))} called one or more.`
  return html`<p class="note">Distractors are tools that no task needs: ${tools}. ${who} The last columns count calls in all episodes, passed ones too.</p>`
}

function byModel(report: Report, failed: ReportedEpisode[]): Html {
  const groups = groupBy(failed, ({ model }) => model)
  const tally = (number: number): Content => (number === 0 ? html`<span class="quiet">0</span>` : integer(number))
  const kinds = DIAGNOSIS_KINDS.filter((kind) => failed.some(({ diagnosis }) => diagnosis?.kind === kind))
  const columns = kinds.map(
    (kind): Column<Standing> => ({
      title: capitalise(KINDS[kind].name),
      hint: KINDS[kind].meaning,
      cell: ({ model }) => {
        const times = (groups.get(model) ?? []).filter(({ diagnosis }) => diagnosis?.kind === kind).length
        return times === 0 ? tally(0) : html`<span class="count">${integer(times)}</span>`
      },
    }),
  )
  const details = report.leaderboard.flatMap(({ model }) => {
    const episodes = groups.get(model)
    return episodes
      ? [html`<div class="case"><h4>${modelLabel(model)}</h4>${causes(report, episodes, taskOf, 5)}</div>`]
      : []
  })
  return html`${table({
    label: 'Failures by model',
    rows: report.leaderboard.filter(({ graded }) => graded > 0),
    columns: [
      { title: 'Model', cell: ({ model }) => modelLabel(model) },
      failed.length > 0 && { title: 'Failed', cell: ({ model }) => tally(groups.get(model)?.length ?? 0) },
      ...columns,
      {
        title: 'Refused calls',
        hint: 'Tool calls that ran nothing, in all episodes',
        cell: ({ model }) => tally(report.snapshot.totals.get(model)?.failedCalls ?? 0),
      },
      report.snapshot.suite.distractors.length > 0 && {
        title: 'Distractor calls',
        cell: ({ model }) => tally(distractorCalls(report, model)),
      },
    ],
  })}
    ${distraction(report)}${details.length > 0 && disclosure('Each model’s commonest failures', details)}`
}

export function failures(report: Report): Section | null {
  const graded = sum(report.subjects.map((row) => row.graded))
  if (graded === 0) return null
  const failuresOf = (rows: Standing[]): ReportedEpisode[] =>
    rows.flatMap(({ model }) => episodesOf(report, model)).filter(({ status }) => status === 'failed')
  // A baseline fails on purpose, which would bury what the real models got wrong.
  const failed = failuresOf(report.subjects)
  const apart = report.subjects.length < report.leaderboard.length ? 'Baselines aside, ' : ''
  const opening =
    failed.length === 0
      ? html`<p>${capitalise(`${apart}no episode failed.`)}</p>`
      : html`<p>${apart}${summary(failed, graded, report.snapshot.settings.judge)}</p><h3>By task</h3>${byTask(report, failed)}`
  const body = html`${opening}<h3>By model</h3>${byModel(report, failuresOf(report.leaderboard))}`
  return { id: 'failures', title: 'Why they failed', body }
}
