// Formats a draft as a suite module that a person can read and change.
import { escapeControls } from '../core/control-characters.ts'
import { isJsonObject } from '../core/json.ts'
import type { SuiteDraft, Synthesis, TaskDraft } from './draft.ts'

const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim()

export function literal(value: unknown): string {
  if (typeof value === 'string') return value.includes("'") ? JSON.stringify(value) : singleQuoted(value)
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`
  if (!isJsonObject(value)) return JSON.stringify(value)
  const fields = Object.entries(value).map(([key, field]) => `${nameOf(key)}: ${literal(field)}`)
  return fields.length > 0 ? `{ ${fields.join(', ')} }` : '{}'
}

const singleQuoted = (text: string): string => `'${JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"')}'`
const nameOf = (key: string): string => (/^[a-z]\w*$/i.test(key) ? key : literal(key))
const indented = (lines: string[]): string[] => lines.map((line) => (line === '' ? '' : `  ${line}`))

function stateLines({ schema, records = {} }: SuiteDraft): string[] {
  return Object.entries(schema?.tables ?? {}).flatMap(([table, fields]) => [
    ...Object.entries(fields).flatMap(([field, { description }]) =>
      description && field !== 'id' ? `// ${field}: ${oneLine(description)}` : [],
    ),
    `${table}: [`,
    ...indented((records[table] ?? []).map((record) => `${literal(record)},`)),
    '],',
  ])
}

/** Indenting would change the text of a template literal that spans lines, so such a task is left as it is. */
function taskText({ code = '' }: Pick<TaskDraft, 'code'>): string {
  const lines = code.split('\n')
  const spansLines = lines.some((line) => line.split('`').length % 2 === 0)
  return `${spansLines ? `    ${code}` : indented(indented(lines)).join('\n')},`
}

function splitLines(tasks: TaskDraft[]): string[] {
  const idsOf = (fits: (task: TaskDraft) => boolean): string[] => tasks.filter(fits).map(({ id }) => id)
  const splits = Object.entries({
    harder: idsOf(({ harderThan }) => harderThan !== undefined),
    solved: idsOf(({ status }) => status === 'solved'),
    unproven: idsOf(({ status }) => status === 'checked'),
  }).filter(([, ids]) => ids.length > 0 && ids.length < tasks.length)
  if (splits.length === 0) return []
  const isMixed = splits.some(([name]) => name === 'solved')
  return [
    'splits: {',
    ...indented(splits.map(([name, ids]) => `${name}: ${literal(ids)},`)),
    '},',
    ...(isMixed ? ["defaultSplit: 'solved',"] : []),
  ]
}

export function keptTasks({ tasks = [] }: SuiteDraft): TaskDraft[] {
  return tasks.filter(({ status }) => status === 'checked' || status === 'solved')
}

/** The module, with the tasks that are kept so far or else with these. */
export function moduleSource({ input: { domain, model }, draft }: Synthesis, tasks = keptTasks(draft)): string {
  const { schema, tools = 'const tools = {}' } = draft
  const policy = (schema?.policy ?? '').split('\n').map((line) => `${literal(line)},`)
  const lines = [
    `// Model-written: ${oneLine(model)} wrote this suite for the domain "${oneLine(domain)}".`,
    '// Running it shows that its tasks can be passed, not that each prompt asks for just what its solution does.',
    '',
    tools,
    '',
    'export default {',
    ...indented([
      `description: ${literal(oneLine(schema?.description ?? ''))},`,
      `writtenBy: ${literal(model)},`,
      ...['system: [', ...indented(policy), "].join('\\n'),"],
      ...['state: {', ...indented(stateLines(draft)), '},'],
      'tools,',
      'tasks: [',
    ]),
    ...tasks.map(taskText),
    ...indented(['],', ...splitLines(tasks)]),
    '}',
  ]
  // The module is saved as a file. In JavaScript's strings and patterns, an escape means the same as the character.
  return escapeControls(`${lines.join('\n')}\n`)
}
