import { DIAGNOSIS_KINDS, type Diagnosis } from '../../src/core/episode-result.ts'
import { groupBy } from '../../src/core/group-by.ts'
import type { Standing } from '../../src/scoring/leaderboard.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { episodesOf, type Report, type Section, type TaskResult } from '../analysis.ts'
import { diagnosisList, largestGroups, modelOf } from '../components/diagnosis-list.ts'
import { capitalise, shorten } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { modelColumn, modelName, modelNames, taskLabel, taskText } from '../components/labels.ts'
import { code, note, paragraph } from '../components/prose.ts'
import { type Column, dataTable, disclosure } from '../components/table.ts'
import type { ReportedEpisode } from '../snapshot.ts'

const EXPANDED_TASKS = 5
const MAX_TASKS = 60

const taskOf = ({ task }: ReportedEpisode): string => taskText(task, 40)

function summary(report: Report, failed: ReportedEpisode[], graded: number, withoutBaselines: boolean): Html {
  const { text, format } = report
  const { judge } = report.snapshot.settings
  const kinds = largestGroups(failed, ({ diagnosis }) => diagnosis?.kind).flatMap((group) => {
    const kind = group[0]?.diagnosis?.kind
    return kind ? [`${text.diagnoses.kinds[kind].name} (${format.integer(group.length)})`] : []
  })
  return paragraph(
    text.failures.summary(failed.length, graded, format.list(kinds, 6), withoutBaselines),
    text.failures.byRule,
    judge && text.failures.judge(modelName(report, judge)),
  )
}

function byTask(report: Report, failed: ReportedEpisode[]): Html {
  const words = report.text.failures
  const groups = groupBy(failed, ({ task }) => task)
  const tasks = report.tasks.filter(({ id }) => groups.has(id))
  const entry = (task: TaskResult): Html => {
    const episodes = groups.get(task.id) ?? []
    const about = task.summary ?? task.prompt
    return html`<div class="case"><h4>${taskLabel(task)}</h4>${about && note(shorten(about, 240))}
      ${diagnosisList(report, episodes, modelOf, 4)}</div>`
  }
  const open = tasks.length <= EXPANDED_TASKS + 1 ? tasks.length : EXPANDED_TASKS
  const collapsed = tasks.slice(open, MAX_TASKS)
  const which =
    tasks.length > MAX_TASKS ? words.nextTasks(collapsed.length, tasks.length) : words.moreTasks(collapsed.length)
  return html`${tasks.slice(0, open).map(entry)}${collapsed.length > 0 && disclosure(which, collapsed.map(entry))}`
}

/** How often each model called a tool that no task needs. */
function distractorCalls({ snapshot }: Report, model: string): number {
  const calls = Object.entries(snapshot.totals.get(model)?.toolCalls ?? {})
  return sum(calls.flatMap(([tool, times]) => (snapshot.suite.distractors.includes(tool) ? times : [])))
}

function distractorNote(report: Report): Html {
  const words = report.text.failures
  const tools = report.format.list(report.snapshot.suite.distractors.map(code))
  const callers = report.leaderboard.filter(({ model }) => distractorCalls(report, model) > 0)
  const who = callers.length === 0 ? words.noCallers : words.callers(modelNames(report, callers), callers.length)
  return note(words.distractors(tools), who, words.lastColumns)
}

function byModel(report: Report, failed: ReportedEpisode[]): Html {
  const { failures: words, diagnoses } = report.text
  const { integer } = report.format
  const countCell = (times = 0): Content => (times === 0 ? html`<span class="quiet">0</span>` : integer(times))
  const groups = groupBy(failed, ({ model }) => model)
  const kinds = DIAGNOSIS_KINDS.filter((kind) => failed.some(({ diagnosis }) => diagnosis?.kind === kind))
  const kindColumn = (kind: Diagnosis['kind']): Column<Standing> => ({
    title: capitalise(diagnoses.kinds[kind].name),
    hint: diagnoses.kinds[kind].meaning,
    cell: ({ model }) => {
      const times = (groups.get(model) ?? []).filter(({ diagnosis }) => diagnosis?.kind === kind).length
      return times === 0 ? countCell(0) : html`<span class="count">${integer(times)}</span>`
    },
  })
  const details = [...groups].map(
    ([model, episodes]) =>
      html`<div class="case"><h4>${modelName(report, model)}</h4>${diagnosisList(report, episodes, taskOf, 5)}</div>`,
  )
  const { totals, suite } = report.snapshot
  const hasDistractors = suite.distractors.length > 0
  const graded = report.leaderboard.filter((row) => row.graded > 0)
  const counts = dataTable(words.tableLabel, graded, [
    modelColumn(report),
    failed.length > 0 && { title: words.failed, cell: ({ model }) => countCell(groups.get(model)?.length) },
    ...kinds.map(kindColumn),
    { title: words.refused, hint: words.refusedHint, cell: ({ model }) => countCell(totals.get(model)?.failedCalls) },
    hasDistractors && { title: words.distractorCalls, cell: ({ model }) => countCell(distractorCalls(report, model)) },
  ])
  return html`${counts}${hasDistractors && distractorNote(report)}${details.length > 0 && disclosure(words.commonest, details)}`
}

export function failuresSection(report: Report): Section | null {
  const words = report.text.failures
  const graded = sum(report.focus.map((row) => row.graded))
  if (graded === 0) return null
  const failuresOf = (rows: Standing[]): ReportedEpisode[] =>
    episodesOf(report, ...rows).filter(({ status }) => status === 'failed')
  // A baseline fails on purpose, which would bury what the real models got wrong.
  const failed = failuresOf(report.focus)
  // Imported rows say that an episode failed, and not why.
  if (failed.length > 0 && failed.every(({ diagnosis }) => diagnosis === null)) return null
  const withoutBaselines = report.focus.length < report.leaderboard.length
  const intro =
    failed.length === 0
      ? paragraph(words.none(withoutBaselines))
      : html`${summary(report, failed, graded, withoutBaselines)}<h3>${words.byTask}</h3>${byTask(report, failed)}`
  const body = html`${intro}<h3>${words.byModel}</h3>${byModel(report, failuresOf(report.leaderboard))}`
  return { id: 'failures', title: words.title, body }
}
