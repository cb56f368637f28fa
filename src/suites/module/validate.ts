// Checks a module's shape by hand: it holds functions, and a schema library would be loaded into every sandbox.
import { oneOf, quote } from '../../core/errors.ts'
import { isJsonObject } from '../../core/json.ts'
import { ModuleError } from '../errors.ts'
import type { SuiteModule } from './published-types.ts'

type Rule = [expected: string, test: (value: unknown) => boolean]

const isFunction = (value: unknown): boolean => typeof value === 'function'
const isTurnLimit = (value: unknown): boolean => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= 1000
const isObjectOfLists = (value: unknown): boolean => isJsonObject(value) && Object.values(value).every(Array.isArray)
const text: Rule = ['text', (value) => typeof value === 'string']
const nonBlank: Rule = ['text', (value) => typeof value === 'string' && value.trim() !== '']
const flag: Rule = ['true or false', (value) => typeof value === 'boolean']
const code: Rule = ['a function', isFunction]
const object: Rule = ['an object', isJsonObject]

const SCENARIO = { prompt: nonBlank, state: object, user: nonBlank, solve: code, mistake: code }
const TASK = { id: nonBlank, name: text, summary: text, variant: code, ...SCENARIO }
const TOOL = { description: text, parameters: object, run: code, distractor: flag }
const MODULE: Record<keyof SuiteModule, Rule> = {
  apiVersion: ['1, the only version that this server knows', (value) => value === 1],
  description: text,
  system: text,
  state: object,
  tools: ['an object of tools by name', isJsonObject],
  tasks: ['a list of at least one task', (value) => Array.isArray(value) && value.length > 0],
  outcome: code,
  verify: code,
  describeRecord: code,
  maxTurns: ['a whole number from 1 to 1000', isTurnLimit],
  splits: ['an object of lists of task ids', isObjectOfLists],
  defaultSplit: nonBlank,
  userSystem: nonBlank,
  errorField: nonBlank,
  now: ['an ISO 8601 time', (value) => typeof value === 'string' && !Number.isNaN(Date.parse(value))],
  private: flag,
  writtenBy: nonBlank,
}

function checkFields(what: string, value: unknown, rules: Record<string, Rule>, required: string[]): void {
  if (!isJsonObject(value)) throw new ModuleError(`${what} must be an object, not ${quote(value)}.`, value)
  const origin = Object.values(value).find(isFunction)
  const unknown = Object.keys(value).find((field) => !Object.hasOwn(rules, field))
  if (unknown !== undefined) {
    const known = oneOf(Object.keys(rules), 20)
    throw new ModuleError(`${what} has an unknown field, ${quote(unknown)}. Its fields are ${known}.`, origin)
  }
  for (const [field, [expected, test]] of Object.entries(rules)) {
    const given = value[field]
    if (given === undefined ? !required.includes(field) : test(given)) continue
    const found = given === undefined ? 'is missing' : `is ${quote(given)}`
    throw new ModuleError(`${what}: ${field} ${found}. It must be ${expected}.`, origin)
  }
}

/** The path and the type of the first value that JSON cannot hold. */
function findNonJson(value: unknown): string | undefined {
  if (typeof value === 'function') return ' is a function'
  if (typeof value !== 'object') return Number.isNaN(value) ? ' is NaN' : undefined
  if (value instanceof Map || value instanceof Set || value instanceof Date) return ` is a ${value.constructor.name}`
  for (const field in value) {
    const found = findNonJson((value as Record<string, unknown>)[field])
    if (found) return `.${field}${found}`
  }
  return undefined
}

/** A Map, a Set or a Date would silently turn into something else. */
function checkPlain(state: unknown, what: string, origin?: unknown): void {
  const found = findNonJson(state)
  if (found)
    throw new ModuleError(`${what}${found}. A state holds only JSON: objects, lists, text and numbers.`, origin)
}

export function checkVariant(task: string, variant: unknown): void {
  checkFields(`The variant of task ${quote(task)}`, variant, SCENARIO, [])
}

export function checkModule(value: unknown): asserts value is SuiteModule {
  if (value === undefined)
    throw new ModuleError('The module has no default export. Add: export default { tools, tasks }')
  checkFields('The suite', value, MODULE, ['tools', 'tasks'])
  const { tools, tasks, state } = value as SuiteModule
  checkPlain(state, 'state')

  for (const [name, tool] of Object.entries(tools)) {
    const what = `Tool ${quote(name)}`
    checkFields(what, tool, TOOL, ['run'])
    if (!/^[\w-]{1,64}$/.test(name)) {
      throw new ModuleError(`${what}: providers accept only 1 to 64 letters, digits, _ and - in a name.`, tool.run)
    }
    const { parameters = {} } = tool
    if (Object.keys(parameters).length > 0 && (parameters.type ?? (parameters.properties && 'object')) !== 'object') {
      const example = "{ type: 'object', properties: { id: { type: 'string' } }, required: ['id'] }"
      throw new ModuleError(`${what}: parameters must be the JSON Schema of an object, such as ${example}.`, tool.run)
    }
  }

  const ids = new Set<string>()
  for (const [index, task] of tasks.entries()) {
    checkFields(`Task ${quote(task?.id ?? index + 1)}`, task, TASK, ['id', 'prompt', 'solve'])
    checkPlain(task.state, `Task ${quote(task.id)}: state`, task.solve)
    if (ids.has(task.id)) throw new ModuleError(`Two tasks have the id ${quote(task.id)}. Rename one.`, task.solve)
    ids.add(task.id)
  }
  checkSplits(value as SuiteModule, ids)
}

export function checkSplits(suite: Pick<SuiteModule, 'splits' | 'defaultSplit'>, ids: Set<string>): void {
  const { splits = {}, defaultSplit } = suite
  for (const [split, members] of Object.entries(splits)) {
    if (members.length === 0) throw new ModuleError(`Split ${quote(split)} is empty. List its tasks, or remove it.`)
    const unknownId = members.find((id) => !ids.has(id))
    if (unknownId === undefined) continue
    throw new ModuleError(`Split ${quote(split)} lists ${quote(unknownId)}. The tasks are ${oneOf([...ids])}.`)
  }
  if (defaultSplit !== undefined && !Object.hasOwn(splits, defaultSplit)) {
    throw new ModuleError(`defaultSplit is ${quote(defaultSplit)}, but splits has no such entry.`)
  }
}
