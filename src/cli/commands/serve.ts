import { join, relative } from 'node:path'
import { type Command, InvalidArgumentError, Option } from 'commander'
import type { SignInLink } from '../../api/console/link-route.ts'
import type { EvaluationView } from '../../api/evaluations/view.ts'
import { EXAMPLE_MODELS } from '../../core/example-models.ts'
import type { Activity } from '../../ledger/permit.ts'
import { baselineRecords } from '../../models/baselines.ts'
import type { Client } from '../client.ts'
import { describeEvaluation, describeLink } from '../evaluation/summary.ts'
import { followEvaluation } from '../follow-work.ts'
import { onInterrupts } from '../interrupts.ts'
import { CliError, count, note, PROGRAM, print, suggestedCommand, wantsJson } from '../output.ts'
import { noteResuming, pausedWork } from '../paused-work.ts'
import { adminKeyOf, DEFAULT_PORT, dataFolder } from '../server/folder.ts'
import type { RunningServer } from '../server/start.ts'
import { serveCommands } from '../server/temporary.ts'
import { getClient } from '../session.ts'

interface ServeFlags {
  port: number
  host: string
  publicUrl?: string
  temporary?: boolean
}

const SECOND_CTRL_C = 'Ctrl-C again quits at once, and each is then charged the most that it could cost.'

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('Use a port from 0 to 65535.')
  return Number(text)
}

function origin(text: string): string {
  if (!/^https?:\/\//.test(text) || !URL.canParse(text))
    throw new InvalidArgumentError('Use a URL such as https://rostrum.example.com.')
  return text
}

function withServeFlags(command: Command): Command {
  const { ROSTRUM_PUBLIC_URL } = process.env
  return command
    .option('--port <number>', 'the port to listen on, or 0 for any free one', port, DEFAULT_PORT)
    .option('--host <address>', 'the address to listen on; 0.0.0.0 opens it to your network', '127.0.0.1')
    .option('--public-url <url>', 'the origin of report links, behind a reverse proxy', origin, ROSTRUM_PUBLIC_URL)
}

function noteStopping({ calls }: Activity): void {
  if (calls === 0) return
  note(`\nStopping. Waiting for ${count(calls, 'call')} in flight, so that what is paid for is kept. ${SECOND_CTRL_C}`)
}

/** Lets the calls in flight end, and exits. */
async function shutDown({ control, stop }: RunningServer): Promise<never> {
  await control.drain(noteStopping).finally(stop)
  process.exit()
}

const createSignInLink = (client: Client): Promise<SignInLink> => client.call('POST', '/v1/console/links')

function describeSignInLink({ url, expiresInSeconds }: SignInLink): string {
  const terms = `It signs in once, within ${expiresInSeconds / 60} minutes. For another: ${suggestedCommand('console')}`
  return `Open the console: ${url}\n${terms}`
}

async function printSignInLink(): Promise<void> {
  const client = await getClient()
  if (client.temporary)
    throw new CliError(`No server is running. \`${suggestedCommand('serve')}\` starts one, and prints a link.`)
  const link = await createSignInLink(client)
  print(link, describeSignInLink(link))
}

/** Starts the server, and returns a client of it. */
async function serve(flags: ServeFlags): Promise<Client> {
  const folder = dataFolder()
  // Loaded here because miniflare takes a while, and other commands do without it.
  const { startServer } = await import('../server/start.ts')
  const { createClient } = await import('../client.ts')
  // A temporary server's port is gone when it exits, so its links point to where `rostrum serve` will be.
  const publicUrl = flags.publicUrl ?? (flags.temporary ? `http://127.0.0.1:${DEFAULT_PORT}` : undefined)
  // Nothing is spent before the server is up, so until then Ctrl-C exits at once.
  const stopListening = onInterrupts()
  const server = await startServer({ ...flags, folder, publicUrl })
  const { url } = server
  const client = createClient(url, adminKeyOf(folder))
  stopListening()
  onInterrupts(() => void shutDown(server))
  if (flags.temporary) {
    await serveCommands(folder, server)
      .catch(() => server.control.drain())
      .finally(server.stop)
    process.exit()
  }
  for (const work of await pausedWork(client)) noteResuming(work)
  await server.control.allow('all')
  const keyPlace = process.env.ROSTRUM_API_KEY ? 'ROSTRUM_API_KEY' : `in ${shortPath(join(folder, 'admin-key'))}`
  const text = `Rostrum is serving at ${url}\nThe admin key is ${keyPlace}. Ctrl-C stops the server.`
  // A link is a write, and a server whose disk is full must still start, so that its results can be read.
  const link = await createSignInLink(client).catch(() => undefined)
  const invitation = link ? describeSignInLink(link) : `The console is at ${url}/console`
  print({ url, data: folder, consoleUrl: link?.url }, `${text}\n\n${invitation}`)
  return client
}

function shortPath(path: string): string {
  const fromHere = relative(process.cwd(), path)
  return fromHere.startsWith('..') ? path : fromHere
}

function nextStep(): string {
  const evaluate = suggestedCommand(`eval viaggi-long --model ${EXAMPLE_MODELS.small} --budget 1`)
  return `To evaluate a real model for at most $1, in another terminal:\n\n  OPENAI_API_KEY=… ${evaluate}\n`
}

async function serveWithIntroduction(flags: ServeFlags, command: Command): Promise<void> {
  const [unknownCommand] = command.args
  if (unknownCommand) throw new CliError(`There is no command "${unknownCommand}". \`${PROGRAM} --help\` lists them.`)
  const client = await serve(flags)
  const { data } = await client.call<{ data: EvaluationView[] }>('GET', '/v1/evaluations?limit=1')
  if (data.length === 0) {
    note('\nThis is a first run, so the scripted baselines are being evaluated. They call no model and cost nothing.')
    const models = baselineRecords.map(({ spec }) => spec.id)
    const request = { suite: 'viaggi-long', models }
    const evaluation = await followEvaluation(client, await client.call('POST', '/v1/evaluations', request))
    if (!wantsJson()) print(evaluation, `\n${await describeEvaluation(client, evaluation)}`)
  } else if (data[0]?.reportUrl) {
    note(describeLink(data[0], 'The latest report'))
  }
  if (!wantsJson()) console.log(`\n${nextStep()}`)
}

export function addServeCommands(program: Command): void {
  withServeFlags(program.command('start', { isDefault: true, hidden: true }))
    .allowExcessArguments()
    .action(serveWithIntroduction)

  withServeFlags(program.command('serve'))
    .description('run the server on this machine')
    .addOption(new Option('--temporary', 'leave when no command is using the server').hideHelp())
    .action(async (flags: ServeFlags) => {
      await serve(flags)
    })

  program.command('console').description('print a one-time link that signs in to the console').action(printSignInLink)
}
