import type { ToolDefinition } from '../../core/messages.ts'
import type { ToolResult } from '../suite.ts'
import { calculate } from './python/calculate.ts'
import { entry, fail, ToolError } from './python/values.ts'

export type Arguments = Record<string, unknown>
/** JSON Schema. As in the original, arguments are not validated against it. One with a `default` is optional. */
type Parameter = Record<string, unknown>

export interface Tau2Tool<State> {
  description: string
  parameters?: Record<string, Parameter>
  run(state: State, args: Arguments): string
}

export type Tau2Tools<State> = Record<string, Tau2Tool<State>>

/** One party's tools, bound to one episode's state. */
export interface Toolkit {
  definitions(): ToolDefinition[]
  has(name: string): boolean
  call(name: string, args: Arguments): ToolResult
}

export const text = (description: string): Parameter => ({ type: 'string', description })
export const int = (description: string): Parameter => ({ type: 'integer', description })
export const choice = (values: readonly string[], about: string): Parameter => ({ ...text(about), enum: values })
export const array = (items: Parameter, description: string): Parameter => ({ type: 'array', items, description })

export function object(properties: Record<string, Parameter>): Parameter {
  const required = Object.keys(properties).filter((name) => properties[name]?.default === undefined)
  return { type: 'object', properties, required }
}

export const transferTool: Tau2Tool<unknown> = {
  description:
    'Hand the customer over to a human. Only for when they ask for one, or when the policy and your tools cannot settle the matter.',
  parameters: { summary: text('What the customer needs, in brief.') },
  run: () => 'Transfer successful',
}

const calculateTool: Tau2Tool<unknown> = {
  description: 'Work out an arithmetic expression, to two decimals.',
  parameters: { expression: text('Numbers, spaces, parentheses and + - * /, such as "(12.5 - 3) * 2".') },
  run: (_, { expression }) => calculate(expression),
}

/** The last two tools of both retail and airline. */
export const commonTools = { calculate: calculateTool, transfer_to_human_agents: transferTool }

export function toolFailure(problem: string): ToolResult {
  return { content: `Error: ${problem}`, failed: true }
}

const inWords = new Intl.ListFormat('en-US')

/** Fails as a Python method does when it is called with the wrong keywords. */
function checkKeywords(method: string, parameters: Record<string, Parameter>, args: Arguments): void {
  const unknown = Object.keys(args).find((name) => !Object.hasOwn(parameters, name))
  if (unknown !== undefined) fail(`${method}() got an unexpected keyword argument '${unknown}'`)
  const missing = Object.keys(parameters).filter((name) => !(name in args) && parameters[name]?.default === undefined)
  if (missing.length === 0) return
  const names = inWords.format(missing.map((name) => `'${name}'`))
  fail(`${method}() missing ${missing.length} required positional argument${missing.length > 1 ? 's' : ''}: ${names}`)
}

/** `className` is the original's class name, which appears in its error messages. */
export function toolkit<State>(className: string, tools: Tau2Tools<State>, state: State): Toolkit {
  return {
    has: (name) => Object.hasOwn(tools, name),
    definitions: () =>
      Object.entries(tools).map(([name, { description, parameters = {} }]) => ({
        type: 'function',
        function: { name, description, parameters: object(parameters) },
      })),
    call(name, args) {
      const tool = entry(tools, name)
      if (!tool) return toolFailure(`Tool '${name}' not found.`)
      try {
        checkKeywords(`${className}.${name}`, tool.parameters ?? {}, args)
        return { content: tool.run(state, args), failed: false }
      } catch (error) {
        if (error instanceof ToolError) return toolFailure(error.message)
        throw error
      }
    },
  }
}

export const NO_TOOLS = toolkit('', {}, undefined)
