// Finds each field of a result among a table's columns.

import { oneOf, quote } from '../../../core/errors.ts'
import { CliError } from '../../output.ts'
import { normalizeHeading } from '../questions/columns.ts'
import type { RowKind } from '../questions/table.ts'

/** The headings of each field, best first. A later pattern is tried only if no earlier one matches. */
const HEADINGS = {
  task: [
    /^task(id)?$/,
    /^(task|test|case|testcase|instance|question|problem|sample|example)(id|name)$|^(test|case)$/,
    /^id$/,
  ],
  model: [/^model$/, /^model(id|name|nameorpath)$/, /^agent(id|name)?$/],
  passed: [
    /^passed$/,
    /^(is)?(pass|passed|correct|success|resolved|solved)$|^passfail$/,
    /^(status|result|outcome|verdict|score|reward)$/,
  ],
  repetition: [/^repetition$/, /^(rep|repeat|trial|epoch|run)$/],
  costUsd: [/^costusd$/, /^(total)?cost((in)?(usd|dollars))?$|^usd$/],
  latencyMs: [/^latencyms$/, /^(latency|duration|elapsed|time)(in)?(ms|milliseconds)$/],
  latencySeconds: [/^(latency|duration|elapsed|time)(in)?(s|secs?|seconds)$/],
  prompt: [/^prompt$/, /^(question|input)$/],
  answer: [/^answer$/, /^(model)?(answer|output|response|completion|prediction)$/],
}

export type Field = keyof typeof HEADINGS
export const FIELDS = Object.keys(HEADINGS) as Field[]

/** The columns that the user has named with --column. */
export type NamedColumns = Partial<Record<Field, string>>
/** The index of each field's column, where it has one. */
export type ResultColumns = Partial<Record<Field, number>>

const WITH_UNITS: Field[] = ['costUsd', 'latencyMs', 'latencySeconds']

/** A remark in brackets is usually dropped, but that of "cost (cents)" or "latency (s)" is the unit. */
function keyOf(heading: string, field: Field): string {
  return normalizeHeading(
    WITH_UNITS.includes(field) ? heading.replace(/[()[\]]/g, ' ').replace(/\p{Sc}/gu, currencyName) : heading,
  )
}

const currencyName = (sign: string): string => (sign === '$' ? 'usd' : 'other')

function candidates(columns: string[], field: Field, named: NamedColumns): number[] {
  const where = (fits: (heading: string) => boolean): number[] =>
    columns.flatMap((heading, index) => (fits(heading) ? [index] : []))
  const wanted = named[field]?.toLowerCase()
  if (wanted !== undefined) return where((heading) => heading.toLowerCase() === wanted)
  const taken = Object.values(named).map((heading) => heading.toLowerCase())
  const tiers = HEADINGS[field].map((pattern) =>
    where((heading) => pattern.test(keyOf(heading, field)) && !taken.includes(heading.toLowerCase())),
  )
  return tiers.find((tier) => tier.length > 0) ?? []
}

export function resultRowKind(named: NamedColumns): RowKind {
  const has = (columns: string[], field: Field): boolean => candidates(columns, field, named).length > 0
  return {
    noun: 'results',
    example: '{"task": "…", "model": "…", "passed": true}',
    countRequiredHeadings: (cells) => Number(has(cells, 'task')) + Number(has(cells, 'passed')),
    mayBeUsed: (heading) => FIELDS.some((field) => has([heading], field)),
  }
}

export function findResultColumns(columns: string[], named: NamedColumns, hasModelFlag: boolean): ResultColumns {
  const required: Field[] = hasModelFlag ? ['task', 'passed'] : ['task', 'passed', 'model']
  const found: ResultColumns = {}
  for (const field of FIELDS) {
    const indexes = candidates(columns, field, named)
    const flag = `--column ${field}=HEADING`
    if (indexes.length > 1) {
      const names = indexes.map((index) => quote(columns[index]))
      const remedy = new Set(names).size > 1 ? `Choose one with ${flag}.` : 'Rename all but one.'
      throw new CliError(`${quote(field)} could be in the column ${names.join(' or ')}. ${remedy}`)
    }
    if (indexes.length === 0 && (required.includes(field) || named[field] !== undefined)) {
      const known = oneOf(columns.filter(Boolean).map(quote), 20)
      const remedy = `Name the right one with ${flag}${field === 'model' ? ', or the model with --model NAME' : ''}.`
      throw new CliError(`No column is called ${quote(named[field] ?? field)}. The columns are ${known}. ${remedy}`)
    }
    found[field] = indexes[0]
  }
  return found
}
