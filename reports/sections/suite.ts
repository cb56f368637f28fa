import type { Report, Section } from '../analysis.ts'
import { count, formatInteger, shorten } from '../components/format.ts'
import { type Html, html } from '../components/html.ts'
import { modelLabel, taskLabel } from '../components/labels.ts'
import { type Column, caution, dataTable, disclosure } from '../components/table.ts'
import type { TaskFacts } from '../snapshot.ts'

const EXPANDED_TASKS = 12
const MAX_TASKS = 300

export function suiteSection({ snapshot, race }: Report): Section {
  const { suite, tasks, detail, settings } = snapshot
  const shown = tasks.slice(0, MAX_TASKS)
  const longest = tasks.length > EXPANDED_TASKS ? 300 : 1000
  const described = shown.some(({ summary, prompt }) => summary ?? prompt)
  const describe = ({ summary, prompt }: TaskFacts): Html =>
    html`${summary && shorten(summary, longest)} ${prompt && html`<div class="quiet" dir="auto">${shorten(prompt, longest)}</div>`}`
  const columns: Column<TaskFacts>[] = [
    { title: 'Task', cell: (task) => taskLabel(task, 300) },
    { title: 'What it asks', kind: 'text', cell: describe },
  ]
  const taskTable = dataTable('Tasks', shown, columns, { className: 'prompts' })
  const taskCount =
    tasks.length < suite.size
      ? `${formatInteger(tasks.length)} of its ${count(suite.size, 'task')}`
      : `its ${count(tasks.length, 'task')}`
  const variants = settings.variants && `, each in ${count(settings.variants, 'variant')} drawn from a seed`
  const summaryLine = shown.length < tasks.length ? `The first ${formatInteger(shown.length)} tasks` : 'The tasks'
  const body = html`${suite.description && html`<p>${suite.description}</p>`}
    <p>The suite is <span class="task">${suite.id}</span>, and this evaluation ${race ? 'is a race over' : 'ran'} ${taskCount}${variants}. The scores speak for tasks like these, and
      compare only with scores on the same version of the suite.${detail === 'summary' && ' Its prompts, answers and transcripts are not shared here.'}</p>
    ${suite.writtenBy && caution(html`This suite is model-written, by ${modelLabel(suite.writtenBy)}.`)}
    ${described && (tasks.length > EXPANDED_TASKS ? disclosure(summaryLine, taskTable) : taskTable)}`
  return { id: 'measures', title: 'What it measures', body }
}
