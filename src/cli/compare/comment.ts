// A comparison as Markdown, short enough for a comment on a pull request.

import { escapeControls } from '../../core/control-characters.ts'
import { inlineCode } from '../../core/markdown.ts'
import { formatUsd } from '../../core/money.ts'
import { differenceInPoints, formatPercent, formatRate, NOTHING } from '../../core/rates.ts'
import type { EvaluationComparison, ModelComparison, Note } from '../../evaluations/compare/schema.ts'
import { MIN_DECISIVE } from '../../scoring/paired.ts'
import { clip } from '../output.ts'

/** With these, the longest comment fits the 65,536 characters that GitHub takes. */
const MAX_ROWS = 20
const MAX_MODELS_WITH_TASKS = 3
const MAX_NAMES = 8
const MAX_NAME_LENGTH = 100

const VERDICT_ORDER: ModelComparison['verdict'][] = ['worse', 'better', 'undecided']

/** Only a code span keeps GitHub from turning "@name", "#1" or an address into a mention or a link. */
function nameOf(text: string): string {
  return inlineCode(clip(escapeControls(text), MAX_NAME_LENGTH))
}

function listOf(items: string[], describe: (item: string) => string = nameOf): string {
  const shown = items.slice(0, MAX_NAMES).map(describe).join(', ')
  return items.length > MAX_NAMES ? `${shown} and ${items.length - MAX_NAMES} more` : shown
}

function signedPoints(difference: number): string {
  const points = differenceInPoints(difference, 1)
  const sign = difference < 0 ? '−' : '+'
  return `${points === 0 ? '' : sign}${points.toFixed(1)}`
}

const percent = (rate: number | null): string => (rate === null ? NOTHING : `${formatRate(rate, 1)}%`)

function modelLabel({ model, baseModel }: ModelComparison): string {
  return model === baseModel ? nameOf(model) : `${nameOf(baseModel)} → ${nameOf(model)}`
}

function costCell({ tasks, baseCostUsd, headCostUsd, costRatio }: ModelComparison): string {
  if (tasks === 0) return NOTHING
  if (baseCostUsd === null && headCostUsd === null) return 'unknown'
  const ratio = costRatio === null ? '' : ` (×${Number(costRatio.toPrecision(3))})`
  // GitHub reads the text between two dollar signs as mathematics.
  return `${formatUsd(baseCostUsd)} → ${formatUsd(headCostUsd)}${ratio}`.replaceAll('$', '\\$')
}

function verdictCell({ tasks, verdict }: ModelComparison): string {
  if (tasks === 0) return 'no shared task'
  return verdict === 'undecided' ? verdict : `**${verdict}**`
}

function tableRow(row: ModelComparison): string[] {
  const { tasks, baseScore, headScore, difference, interval } = row
  return [
    // A bar ends a cell even inside a code span.
    modelLabel(row).replaceAll('|', '\\|'),
    String(tasks),
    percent(baseScore),
    percent(headScore),
    difference === null ? NOTHING : signedPoints(difference),
    interval ? `${signedPoints(interval[0])} to ${signedPoints(interval[1])}` : NOTHING,
    costCell(row),
    verdictCell(row),
  ]
}

function scoreTable(rows: ModelComparison[]): string {
  if (rows.length === 0) return ''
  const headings = ['Model', 'Tasks', 'Base', 'Head', 'Points', '95% interval', 'Cost an episode', 'Verdict']
  const alignment = ['---', '--:', '--:', '--:', '--:', '--:', '--:', '---']
  const lines = [headings, alignment, ...rows.slice(0, MAX_ROWS).map(tableRow)]
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

function taskLists(row: ModelComparison, isOnlyModel: boolean): string {
  const changes = new Map(row.changes.map((change) => [change.task, change]))
  function withRates(task: string): string {
    const { baseRate = 0, headRate = 0 } = changes.get(task) ?? {}
    const isTotal = Math.abs(headRate - baseRate) === 1
    return isTotal ? nameOf(task) : `${nameOf(task)} (${formatPercent(baseRate)} → ${formatPercent(headRate)})`
  }
  const lines = [
    row.broke.length > 0 && `- **Broke (${row.broke.length}):** ${listOf(row.broke, withRates)}`,
    row.fixed.length > 0 && `- **Fixed (${row.fixed.length}):** ${listOf(row.fixed, withRates)}`,
    row.missing.length > 0 && `- **Not compared (${row.missing.length}):** ${listOf(row.missing)}`,
    row.errors > 0 && `- **Errors in the head, which are in no score:** ${row.errors}`,
  ].filter(Boolean)
  if (lines.length === 0) return ''
  return isOnlyModel ? lines.join('\n') : `${modelLabel(row)}\n\n${lines.join('\n')}`
}

function noteList(title: string, notes: Note[]): string {
  const lines = notes.map(({ message, names }) => `- ${message}${names.length > 0 ? ` (${listOf(names)})` : ''}`)
  return lines.length > 0 ? `${title}\n\n${lines.join('\n')}` : ''
}

function headline({ data, problems }: EvaluationComparison): string {
  if (data.some(({ verdict }) => verdict === 'worse')) return 'Worse than the base, beyond noise'
  if (data.length > 0 && data.every(({ tasks }) => tasks === 0)) return 'Incomplete: the two share no graded task'
  if (problems.length > 0) return 'Incomplete: this cannot show whether the score dropped'
  if (data.some(({ verdict }) => verdict === 'better')) return 'Better than the base, beyond noise'
  return 'Undecided: any change in score is within noise'
}

function byUrgency(first: ModelComparison, second: ModelComparison): number {
  const byVerdict = VERDICT_ORDER.indexOf(first.verdict) - VERDICT_ORDER.indexOf(second.verdict)
  return byVerdict || (first.difference ?? 0) - (second.difference ?? 0)
}

export function renderComment(comparison: EvaluationComparison): string {
  const rows = comparison.data.toSorted(byUrgency)
  const lists = rows.map((row) => taskLists(row, rows.length === 1)).filter(Boolean)
  const isCut = rows.length > MAX_ROWS || lists.length > MAX_MODELS_WITH_TASKS
  const hasSmallDrop = rows.some(({ changes, difference }) => changes.length < MIN_DECISIVE && (difference ?? 0) < 0)
  const method = [
    'Paired by task, with an exact sign-flip test at 5%',
    rows.length > 1 ? `, corrected for ${rows.length} models.` : '.',
    hasSmallDrop ? ` It needs at least ${MIN_DECISIVE} tasks that differ.` : '',
    ' A drop that lies within the interval is not ruled out.',
    isCut ? ' `--json` has every model and task.' : '',
  ]
  const blocks = [
    `### Rostrum: ${headline(comparison)}`,
    noteList('**Problems**', comparison.problems),
    scoreTable(rows),
    ...lists.slice(0, MAX_MODELS_WITH_TASKS),
    noteList('Notes', comparison.warnings),
    rows.some(({ tasks }) => tasks > 0) ? method.join('') : '',
  ]
  return blocks.filter(Boolean).join('\n\n')
}
