// Flags that commands share. The server checks ranges; the parsers here only turn text into the right type.

import { type Command, InvalidArgumentError, Option } from 'commander'
import { LANGUAGES } from '../core/language.ts'
import { LIMITS } from '../core/limits.ts'
import { CliError } from './output.ts'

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

/** A race's margin. The likely slip is to give it in points. */
export function margin(text: string): { within: number } {
  const within = Number(text)
  if (text.trim() !== '' && within >= 0 && within <= LIMITS.raceMargin) return { within }
  throw new InvalidArgumentError(`Use a fraction from 0 to ${LIMITS.raceMargin}, such as 0.02 for 2 points.`)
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

export interface EncodingFlags {
  encoding?: string
}

function encodingName(text: string): string {
  try {
    return new TextDecoder(text).encoding
  } catch {
    throw new InvalidArgumentError('Use the name of an encoding, such as windows-1252, utf-16le or shift_jis.')
  }
}

/** For every command that reads a text file. */
export function encodingOption(): Option {
  const description = 'of text files, such as windows-1252 or utf-16le (default: UTF-8)'
  return new Option('--encoding <name>', description).argParser(encodingName)
}

export interface ApiKeyFlags {
  apiKey?: string
  apiKeyEnv?: string
}

/** The key that --api-key gives, or else the one in the variable that --api-key-env names. */
export function apiKeyOf({ apiKey, apiKeyEnv }: ApiKeyFlags): string | undefined {
  if (apiKeyEnv === undefined) return apiKey
  if (!process.env[apiKeyEnv]) {
    throw new CliError('The variable that --api-key-env names is not set. Give its name, without a $, and export it.')
  }
  return apiKey ?? process.env[apiKeyEnv]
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

export function withEpisodeFlags(command: Command): Command {
  return command
    .option('--max-turns <n>', "replies in an episode (default: the suite's)", number)
    .option('--max-output-tokens <n>', "tokens in a reply (default: the model's, or 8192)", number)
    .option('--judge <id>', 'the model that judges, where the suite asks for one')
    .option('--user <id>', 'the model that plays the user, where the suite has one')
}

export function withReportFlags(command: Command, sharing = 'what the link shows (default: full)'): Command {
  return command
    .option('--name <text>', "the report's title")
    .option('--notes <markdown>', 'your own notes, for the report')
    .addOption(new Option('--language <code>', "the report's language (at first: en)").choices(LANGUAGES))
    .addOption(new Option('--share <level>', sharing).choices(['full', 'summary', 'public', 'none']))
}
