import { DIAGNOSIS_KINDS, type Diagnosis } from '../../src/core/episode-result.ts'
import { groupBy } from '../../src/core/group-by.ts'
import type { Standing } from '../../src/scoring/leaderboard.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { episodesOf, type Report, type Section, type TaskResult } from '../analysis.ts'
import { diagnosisList, largestGroups, modelOf } from '../components/diagnosis-list.ts'
import { capitalise, count, formatInteger, proseList, shorten } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { DIAGNOSIS_LABELS, MODEL_COLUMN, modelLabel, modelList, taskLabel, taskText } from '../components/labels.ts'
import { type Column, dataTable, disclosure } from '../components/table.ts'
import type { ReportedEpisode } from '../snapshot.ts'

const EXPANDED_TASKS = 5
const MAX_TASKS = 60

const taskOf = ({ task }: ReportedEpisode): string => taskText(task, 40)
const countCell = (times: number): Content => (times === 0 ? html`<span class="quiet">0</span>` : formatInteger(times))

function summary(failed: ReportedEpisode[], graded: number, judge: string | undefined): Html {
  const kinds = largestGroups(failed, ({ diagnosis }) => diagnosis?.kind).flatMap((group) => {
    const kind = group[0]?.diagnosis?.kind
    return kind ? [`${DIAGNOSIS_LABELS[kind].name} (${formatInteger(group.length)})`] : []
  })
  return html`${formatInteger(failed.length)} of ${count(graded, 'graded episode')} failed: ${proseList(kinds, 6)}. A diagnosis is worked out by rule, from the
    difference between what the episode did and what the task needed.${judge && html` Where the suite asks for a judge, that was ${modelLabel(judge)}.`}`
}

function byTask(report: Report, failed: ReportedEpisode[]): Html {
  const groups = groupBy(failed, ({ task }) => task)
  const tasks = report.tasks.filter(({ id }) => groups.has(id))
  const entry = (task: TaskResult): Html => {
    const episodes = groups.get(task.id) ?? []
    const about = task.summary ?? task.prompt
    return html`<div class="case"><h4>${taskLabel(task)}</h4>${about && html`<p class="note">${shorten(about, 240)}</p>`}
      ${diagnosisList(report, episodes, modelOf, 4)}</div>`
  }
  const open = tasks.length <= EXPANDED_TASKS + 1 ? tasks.length : EXPANDED_TASKS
  const collapsed = tasks.slice(open, MAX_TASKS)
  const which =
    tasks.length > MAX_TASKS
      ? `The next ${collapsed.length} of ${formatInteger(tasks.length)} tasks with failures`
      : count(collapsed.length, 'more task')
  return html`${tasks.slice(0, open).map(entry)}${collapsed.length > 0 && disclosure(which, collapsed.map(entry))}`
}

/** How often each model called a tool that no task needs. */
function distractorCalls({ snapshot }: Report, model: string): number {
  const calls = Object.entries(snapshot.totals.get(model)?.toolCalls ?? {})
  return sum(calls.flatMap(([tool, times]) => (snapshot.suite.distractors.includes(tool) ? times : [])))
}

function distractorNote(report: Report): Html {
  const { distractors } = report.snapshot.suite
  const tools = proseList(distractors.map((tool) => html`<code>${tool}</code>`))
  const callers = report.leaderboard.filter(({ model }) => distractorCalls(report, model) > 0)
  const who = callers.length === 0 ? 'No model called one.' : html`${modelList(callers)} called one or more.`
  return html`<p class="note">Distractors are tools that no task needs: ${tools}. ${who} The last columns count calls in all episodes, passed ones too.</p>`
}

function byModel(report: Report, failed: ReportedEpisode[]): Html {
  const groups = groupBy(failed, ({ model }) => model)
  const kinds = DIAGNOSIS_KINDS.filter((kind) => failed.some(({ diagnosis }) => diagnosis?.kind === kind))
  const kindColumn = (kind: Diagnosis['kind']): Column<Standing> => ({
    title: capitalise(DIAGNOSIS_LABELS[kind].name),
    hint: DIAGNOSIS_LABELS[kind].meaning,
    cell: ({ model }) => {
      const times = (groups.get(model) ?? []).filter(({ diagnosis }) => diagnosis?.kind === kind).length
      return times === 0 ? countCell(0) : html`<span class="count">${formatInteger(times)}</span>`
    },
  })
  const details = [...groups].map(
    ([model, episodes]) =>
      html`<div class="case"><h4>${modelLabel(model)}</h4>${diagnosisList(report, episodes, taskOf, 5)}</div>`,
  )
  const { totals, suite } = report.snapshot
  const hasDistractors = suite.distractors.length > 0
  const refusedHint = 'Tool calls that ran nothing, in all episodes'
  const graded = report.leaderboard.filter((row) => row.graded > 0)
  const counts = dataTable('Failures by model', graded, [
    MODEL_COLUMN,
    failed.length > 0 && { title: 'Failed', cell: ({ model }) => countCell(groups.get(model)?.length ?? 0) },
    ...kinds.map(kindColumn),
    { title: 'Refused calls', hint: refusedHint, cell: ({ model }) => countCell(totals.get(model)?.failedCalls ?? 0) },
    hasDistractors && { title: 'Distractor calls', cell: ({ model }) => countCell(distractorCalls(report, model)) },
  ])
  return html`${counts}${hasDistractors && distractorNote(report)}${details.length > 0 && disclosure('Each model’s commonest failures', details)}`
}

export function failuresSection(report: Report): Section | null {
  const graded = sum(report.focus.map((row) => row.graded))
  if (graded === 0) return null
  const failuresOf = (rows: Standing[]): ReportedEpisode[] =>
    episodesOf(report, ...rows).filter(({ status }) => status === 'failed')
  // A baseline fails on purpose, which would bury what the real models got wrong.
  const failed = failuresOf(report.focus)
  // Imported rows say that an episode failed, and not why.
  if (failed.length > 0 && failed.every(({ diagnosis }) => diagnosis === null)) return null
  const prefix = report.focus.length < report.leaderboard.length ? 'Baselines aside, ' : ''
  const intro =
    failed.length === 0
      ? html`<p>${capitalise(`${prefix}no episode failed.`)}</p>`
      : html`<p>${prefix}${summary(failed, graded, report.snapshot.settings.judge)}</p><h3>By task</h3>${byTask(report, failed)}`
  const body = html`${intro}<h3>By model</h3>${byModel(report, failuresOf(report.leaderboard))}`
  return { id: 'failures', title: 'Why they failed', body }
}
