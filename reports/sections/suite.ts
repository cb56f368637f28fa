import type { Report, Section } from '../analysis.ts'
import { shorten } from '../components/format.ts'
import { type Html, html } from '../components/html.ts'
import { modelName, taskLabel } from '../components/labels.ts'
import { paragraph } from '../components/prose.ts'
import { type Column, caution, dataTable, disclosure } from '../components/table.ts'
import type { TaskFacts } from '../snapshot.ts'

const EXPANDED_TASKS = 12
const MAX_TASKS = 300

export function suiteSection(report: Report): Section {
  const { suite, tasks, detail, settings } = report.snapshot
  const { suite: words, terms } = report.text
  const shown = tasks.slice(0, MAX_TASKS)
  const longest = tasks.length > EXPANDED_TASKS ? 300 : 1000
  const described = shown.some(({ summary, prompt }) => summary ?? prompt)
  const describe = ({ summary, prompt }: TaskFacts): Html =>
    html`${summary && shorten(terms.builtIn(summary), longest)} ${prompt && html`<div class="quiet" dir="auto">${shorten(prompt, longest)}</div>`}`
  const columns: Column<TaskFacts>[] = [
    { title: terms.task, cell: (task) => taskLabel(task, 300) },
    { title: terms.whatItAsks, kind: 'text', cell: describe },
  ]
  const taskTable = dataTable(terms.tasks, shown, columns, { className: 'prompts' })
  const coverage = words.coverage({
    suite: html`<span class="task">${suite.id}</span>`,
    tasks: tasks.length,
    size: Math.max(suite.size, tasks.length),
    variants: settings.variants,
    isRace: report.race !== undefined,
  })
  const summaryLine = shown.length < tasks.length ? words.firstTasks(shown.length) : words.allTasks
  const body = html`${suite.description && paragraph(terms.builtIn(suite.description))}
    ${paragraph(coverage, words.scope, detail === 'summary' && words.notShared)}
    ${suite.writtenBy && caution(words.writtenBy(modelName(report, suite.writtenBy)))}
    ${described && (tasks.length > EXPANDED_TASKS ? disclosure(summaryLine, taskTable) : taskTable)}`
  return { id: 'measures', title: words.title, body }
}
