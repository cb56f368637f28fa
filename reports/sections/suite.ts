import type { Report, Section } from '../analysis.ts'
import { count, integer, shorten } from '../components/format.ts'
import { html } from '../components/html.ts'
import { modelLabel, taskLabel } from '../components/labels.ts'
import { caution, disclosure, table } from '../components/table.ts'

const OPEN_TASKS = 12
const MAX_TASKS = 300

export function measures({ snapshot }: Report): Section {
  const { suite, tasks, detail, settings } = snapshot
  const shown = tasks.slice(0, MAX_TASKS)
  const longest = tasks.length > OPEN_TASKS ? 300 : 1000
  const described = shown.some(({ summary, prompt }) => summary ?? prompt)
  const list = table({
    label: 'Tasks',
    rows: shown,
    className: 'prompts',
    columns: [
      { title: 'Task', cell: (task) => taskLabel(task, 300) },
      {
        title: 'What it asks',
        kind: 'text',
        cell: ({ summary, prompt }) =>
          html`${summary && shorten(summary, longest)} ${prompt && html`<div class="quiet" dir="auto">${shorten(prompt, longest)}</div>`}`,
      },
    ],
  })
  const extent =
    tasks.length < suite.size
      ? `${integer(tasks.length)} of its ${count(suite.size, 'task')}`
      : `its ${count(tasks.length, 'task')}`
  const variants = settings.variants && `, each in ${count(settings.variants, 'variant')} drawn from a seed`
  const folded = shown.length < tasks.length ? `The first ${integer(shown.length)} tasks` : 'The tasks'
  const body = html`${suite.description && html`<p>${suite.description}</p>`}
    <p>The suite is <span class="task">${suite.id}</span>, and this evaluation ran ${extent}${variants}. The scores speak for tasks like these, and
      compare only with scores on the same version of the suite.${detail === 'summary' && ' Its prompts, answers and transcripts are not shared here.'}</p>
    ${suite.writtenBy && caution(html`This suite is model-written, by ${modelLabel(suite.writtenBy)}.`)}
    ${described && (tasks.length > OPEN_TASKS ? disclosure(folded, list) : list)}`
  return { id: 'measures', title: 'What it measures', body }
}
