// Parsers for the values of flags. The server checks ranges; these only turn text into the right type.
import { type Command, InvalidArgumentError } from 'commander'

export function number(text: string): number {
  const value = Number(text)
  if (text.trim() === '' || !Number.isFinite(value)) throw new InvalidArgumentError('Use a number, such as 2 or 0.5.')
  return value
}

export function fraction(text: string): number {
  const value = number(text)
  if (value < 0 || value > 1) throw new InvalidArgumentError('Use a fraction from 0 to 1, such as 0.8.')
  return value
}

export function json(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    throw new InvalidArgumentError(`Use JSON, in single quotes: '{"name": 1}'.`)
  }
}

/** For a flag that may be repeated, and whose values may be joined by commas. */
export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())].filter(Boolean)
}

/** A preset's name, or weights as JSON. */
export function preferences(text: string): unknown {
  return text.trim().startsWith('{') ? json(text) : text
}

export interface RoutingFlags {
  preferences?: unknown
  localOnly?: boolean
  maxCost?: number
}

export function withRoutingFlags(command: Command, unit: string): Command {
  return command
    .option('--preferences <preset or JSON>', 'best, balanced, cheapest, fastest, or weights', preferences)
    .option('--local-only', 'call only models that are marked local')
    .option('--max-cost <usd>', `the most that one ${unit} may cost`, number)
}

export function routingFields({ preferences, localOnly, maxCost }: RoutingFlags): object {
  const constrained = localOnly || maxCost !== undefined
  return { preferences, constraints: constrained ? { localOnly, maxCostUsd: maxCost } : undefined }
}

/** The command of this name, made if need be, so that several files can add to one group such as `suites import`. */
export function group(parent: Command, name: string, description: string): Command {
  return parent.commands.find((command) => command.name() === name) ?? parent.command(name).description(description)
}
