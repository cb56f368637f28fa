import { type Command, InvalidArgumentError, Option } from 'commander'
import type { CardView } from '../../api/models/routes.ts'
import type { ModelView } from '../../api/models/view.ts'
import type { Price } from '../../core/call.ts'
import { formatUsd } from '../../core/money.ts'
import type { ModelCheck } from '../../models/check.ts'
import { providerOf } from '../../models/providers.ts'
import { PROTOCOLS } from '../../models/wire/routes.ts'
import { devicePath, modelPath } from '../api-paths.ts'
import {
  type ApiKeyFlags,
  apiKeyOf,
  json,
  list,
  number,
  type RoutingFlags,
  routingFields,
  withRoutingFlags,
} from '../flags.ts'
import { count, print, suggestedCommand, table } from '../output.ts'
import { provideKeys } from '../provider-keys.ts'
import { callApi, getClient, listAction, removeAction } from '../session.ts'

function parsePrice(text: string): Price {
  const [input, output, cachedInput, cacheWrite, cacheWrite1h, ...more] = text.split(',').map(number)
  if (input === undefined || output === undefined || more.length > 0) {
    throw new InvalidArgumentError('Use USD per million tokens as INPUT,OUTPUT or INPUT,OUTPUT,CACHED, such as 0.25,2.')
  }
  return { input, output, cachedInput, cacheWrite, cacheWrite1h }
}

interface ModelFlags extends RoutingFlags, ApiKeyFlags {
  kind?: string
  label?: string
  baseUrl?: string
  timeout?: number
  models?: string[]
  conductor?: string
  accept?: string
}

/** The flags of `models add` and `models change`. Most are named after the field that they set. */
function withModelFlags(command: Command): Command {
  command
    .option('--label <text>', 'its name in reports; an empty one removes it')
    .option('--base-url <url>', "an endpoint's address, such as http://localhost:8080/v1")
    .option('--model <name>', 'its name upstream (default: the id)')
    .addOption(
      new Option('--protocol <name>', "what its server speaks (default: its provider's, or chat)").choices(PROTOCOLS),
    )
    .option('--api-key-env <variable>', 'the environment variable that holds its key')
    .option('--api-key <key>', "its key; --api-key-env keeps it out of your shell's history")
    .option('--price <in,out[,cached[,write[,write1h]]]>', 'USD per million tokens', parsePrice)
    .option('--local', 'you run it yourself, so it passes localOnly, and is free unless priced')
    .option('--no-local', 'someone else runs it')
    .option('--max-concurrency <n>', 'its calls at a time, across all use', number)
    .option('--timeout <seconds>', 'how long its server may stay silent', number)
    .option('--params <json>', `defaults for its requests, such as '{"max_tokens": 200}'`, json)
    .option('--models <id...>', 'the members of a router, a cascade or an orchestrator', list)
    .addOption(
      new Option('--accept <rule>', 'where a cascade stops: two members agree, or your check accepts').choices([
        'agree',
        'verify',
      ]),
    )
    .option('--conductor <id>', "an orchestrator's conductor")
    .option('--tools <id...>', "an orchestrator's tools", list)
    .option('--max-turns <n>', "an orchestrator's turns (default: 50)", number)
    .addOption(new Option('--format <name>', "the conductor's format").choices(['default', 'orchestrator-8b']))
    .option('--prompts <json>', "replaces the conductor's prompts, by name", json)
    .option('--card <text>', 'its strengths and weaknesses, for a conductor')
    .option('--family <name>', 'the family of models that it belongs to')
  return withRoutingFlags(command, 'request')
}

function modelFields(flags: ModelFlags): object {
  const { apiKeyEnv, timeout, preferences, localOnly, maxCost, ...sameNames } = flags
  return { ...sameNames, apiKey: apiKeyOf(flags), timeoutSeconds: timeout, ...routingFields(flags) }
}

interface ChangeFlags extends ModelFlags {
  resetConstraints?: boolean
}

/** The models that a composite calls. Any other model has none. */
function memberIds({ conductor, models, control, candidate }: ModelView): unknown[] {
  return [conductor, models, control, candidate].flatMap((ids) => ids ?? [])
}

function priceText(model: ModelView): string {
  const { scripted, price, priceSource } = model
  if (scripted || memberIds(model).length > 0) return ''
  if (!price) return 'unknown'
  if (priceSource === 'self-hosted') return '$0 (self-hosted)'
  return `${formatUsd(price.input)} in, ${formatUsd(price.output)} out${priceSource === 'list' ? ' (list)' : ''}`
}

function whereText(model: ModelView): string {
  if (model.scripted) return 'scripted'
  if (model.online !== undefined) return model.online ? 'online' : 'offline'
  if (model.chain) return model.chain.join(' → ')
  return String(model.baseUrl ?? memberIds(model).join(', '))
}

function modelTable(models: ModelView[]): string {
  const rows = models.map((model) => [model.id, model.kind, priceText(model), whereText(model)])
  return table(['Model', 'Kind', 'Price a million tokens', 'Where'], rows)
}

function nextStep({ id, connectToken }: ModelView, url: string): string {
  if (!connectToken) return `Try it: ${suggestedCommand(`models check ${id}`)}`
  const connect = `ROSTRUM_URL=${url} ROSTRUM_API_KEY=${connectToken} rostrum connect ${id} --upstream http://localhost:11434/v1`
  return `Its token is shown only now. On the device:\n\n  ${connect}`
}

/** The kind that the flags imply, where --kind is not given. */
function impliedKind({ conductor, accept, models }: ModelFlags): string {
  if (conductor) return 'orchestrator'
  if (accept) return 'cascade'
  return models ? 'router' : 'endpoint'
}

async function add(id: string, flags: ModelFlags): Promise<void> {
  const kind = flags.kind ?? impliedKind(flags)
  // A provider's key from the environment goes only to that provider's own address.
  const variable = kind === 'endpoint' && !flags.baseUrl ? providerOf(id)?.keyVariable : undefined
  const apiKeyEnv = flags.apiKeyEnv ?? (variable && process.env[variable] ? variable : undefined)
  const registration = { id, ...modelFields({ ...flags, kind, apiKeyEnv }), label: flags.label || undefined }
  const client = await getClient()
  await provideKeys(client, [flags.conductor, ...(flags.models ?? [])])
  const model = await client.call<ModelView>('POST', '/v1/models', registration)
  const url = client.temporary ? 'SERVER_URL' : client.url
  print(model, `${modelTable([model])}\n\n${nextStep(model, url)}`)
}

/** The API replaces constraints whole, so setting one alone would lift the other. */
function changedConstraints(before: ModelView, flags: ChangeFlags): object | null | undefined {
  const { localOnly, maxCost, resetConstraints } = flags
  const given = { ...(localOnly && { localOnly }), ...(maxCost !== undefined && { maxCostUsd: maxCost }) }
  if (Object.keys(given).length === 0) return resetConstraints ? null : undefined
  return resetConstraints ? given : { ...Object(before.constraints), ...given }
}

async function change(id: string, flags: ChangeFlags): Promise<void> {
  const { resetConstraints, ...settings } = flags
  const fields = modelFields(settings)
  const client = await getClient()
  const before = await client.call<ModelView>('GET', modelPath(id))
  await provideKeys(client, [flags.conductor, ...(flags.models ?? [])])
  const constraints = changedConstraints(before, flags)
  const label = flags.label === '' ? null : flags.label
  const model = await client.call<ModelView>('PATCH', modelPath(id), { ...fields, label, constraints })
  const dropped =
    before.hasApiKey && !model.hasApiKey ? '\n\nIts key was dropped. Send it again with --api-key-env.' : ''
  print(model, modelTable([model]) + dropped)
}

async function check(id: string): Promise<void> {
  const client = await getClient()
  await provideKeys(client, [id])
  const result = await client.call<ModelCheck>('POST', `${modelPath(id)}/check`)
  const facts = result.ok ? ` It took ${result.latencyMs} ms, and its cost is ${formatUsd(result.costUsd)}.` : ''
  const repairs = result.repairs.length > 0 ? `\nRepaired on the way: ${result.repairs.join(', ')}.` : ''
  print(result, result.message + facts + repairs)
  if (!result.ok) process.exitCode = 1
}

async function renewToken(id: string): Promise<void> {
  const renewed = await callApi<{ connectToken: string }>('POST', `${devicePath(id)}/token`)
  print(renewed, `The old token no longer works. The new one is shown only now: ${renewed.connectToken}`)
}

async function writeCard(id: string, flags: { writer?: string; evaluations?: string[] }): Promise<void> {
  const { writer } = flags
  const client = await getClient()
  await provideKeys(client, [writer])
  const written = await client.call<CardView>('POST', `${modelPath(id)}/card`, flags)
  const how = writer ? `by ${writer}, at a cost of ${formatUsd(written.costUsd)}` : 'by rule'
  const summary = `Saved. It was written from ${count(written.episodes, 'graded episode')}, ${how}.`
  print(written, `${written.card}\n\n${summary}`)
}

export function addModelsCommands(program: Command): void {
  const models = program.command('models').description('register, list, change, check and remove models')

  models
    .command('list', { isDefault: true })
    .description('list the registered models and the baselines')
    .action(listAction('/v1/models', modelTable))

  const kind = new Option('--kind <kind>', 'default: what the other flags imply')
  withModelFlags(models.command('add <id>').description('register a model'))
    .addOption(kind.choices(['endpoint', 'device', 'router', 'cascade', 'orchestrator']))
    .action(add)

  withModelFlags(models.command('change <id>').description('change the settings that are given'))
    .option('--reset-constraints', 'lift --local-only and --max-cost, unless they are given again')
    .action(change)

  models.command('check <id>').description('try one tool call, and say what is wrong').action(check)

  models.command('remove <id>').description('remove a model; its results stay').action(removeAction(modelPath))

  models.command('token <id>').description('give a device a new connect token, and disconnect it').action(renewToken)

  models
    .command('card <id>')
    .description("write a model's card, which conductors read, from its results")
    .option('--writer <id>', 'a model that writes it from ten transcripts (default: write it by rule)')
    .option('--evaluations <id...>', 'use only these (default: its latest results)', list)
    .action(writeCard)
}
