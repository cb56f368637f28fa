import { type Command, InvalidArgumentError, Option } from 'commander'
import type { Price } from '../core/call.ts'
import type { ApiKeyFlags } from './flags.ts'
import { apiKeyOf, json, list, number, type RoutingFlags, routingFields, withRoutingFlags } from './flags.ts'

function price(text: string): Price {
  const [input, output, cachedInput, cacheWrite, ...more] = text.split(',').map(number)
  if (input === undefined || output === undefined || more.length > 0) {
    throw new InvalidArgumentError('Use USD per million tokens as INPUT,OUTPUT or INPUT,OUTPUT,CACHED, such as 0.25,2.')
  }
  return { input, output, cachedInput, cacheWrite }
}

export interface ModelFlags extends RoutingFlags, ApiKeyFlags {
  kind?: string
  baseUrl?: string
  timeout?: number
  models?: string[]
  conductor?: string
}

/** The flags of `models add` and `models change`. Most are named after the field that they set. */
export function withModelFlags(command: Command): Command {
  command
    .option('--base-url <url>', "an endpoint's address, such as http://localhost:8080/v1")
    .option('--model <name>', 'its name upstream (default: the id)')
    .option('--api-key-env <variable>', 'the environment variable that holds its key')
    .option('--api-key <key>', "its key; --api-key-env keeps it out of your shell's history")
    .option('--price <in,out[,cached[,write]]>', 'USD per million tokens', price)
    .option('--local', 'you run it yourself, so it passes localOnly, and is free unless priced')
    .option('--no-local', 'someone else runs it')
    .option('--max-concurrency <n>', 'its calls at a time, across all use', number)
    .option('--timeout <seconds>', 'how long its server may stay silent', number)
    .option('--params <json>', `defaults for its requests, such as '{"max_tokens": 200}'`, json)
    .option('--models <id...>', "a router's or an orchestrator's models", list)
    .option('--conductor <id>', "an orchestrator's conductor")
    .option('--tools <id...>', "an orchestrator's tools", list)
    .option('--max-turns <n>', "an orchestrator's turns (default: 50)", number)
    .addOption(new Option('--format <name>', "the conductor's format").choices(['default', 'orchestrator-8b']))
    .option('--prompts <json>', "replaces the conductor's prompts, by name", json)
    .option('--card <text>', 'its strengths and weaknesses, for a conductor')
    .option('--family <name>', 'the family of models that it belongs to')
  return withRoutingFlags(command, 'request')
}

export function modelFields(flags: ModelFlags): object {
  const { apiKeyEnv, timeout, preferences, localOnly, maxCost, ...sameNames } = flags
  return { ...sameNames, apiKey: apiKeyOf(flags), timeoutSeconds: timeout, ...routingFields(flags) }
}
