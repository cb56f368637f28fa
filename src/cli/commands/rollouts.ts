import type { Command } from 'commander'
import type { AddressView } from '../../api/stepping/openenv.ts'
import { saveFile } from '../files/save.ts'
import { list, number, type RoutingFlags, routingFields, withRoutingFlags } from '../flags.ts'
import { CliError, count, note, print, suggestedCommand } from '../output.ts'
import { provideKeys } from '../provider-keys.ts'
import { callApi, getClient } from '../session.ts'

interface ExportFlags {
  out: string
  trainer?: string
  evaluation?: string
  model?: string
  preferences?: string
}

interface AddressFlags extends RoutingFlags {
  expert?: string[]
  tool?: string[]
  judge?: string
  user?: string
  expiresIn?: number
}

const NEWLINE = 0x0a

async function exportRollouts({ out, ...query }: ExportFlags): Promise<void> {
  let episodes = 0
  async function* counted(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      for (const byte of chunk) if (byte === NEWLINE) episodes += 1
      yield chunk
    }
  }
  const client = await getClient()
  const { body } = await client.send('GET', `/v1/rollouts?${new URLSearchParams(query)}`)
  await saveFile(out, body ? counted(body) : '')
  const hint = episodes === 0 ? ' Check --trainer or --evaluation: episodes that ended in an error are left out.' : ''
  print({ file: out, episodes }, `Wrote ${count(episodes, 'graded episode')} to ${out}.${hint}`)
}

async function createAddress(suite: string, flags: AddressFlags): Promise<void> {
  const { expert: experts, tool: tools, expiresIn, localOnly, maxCost, ...sameNames } = flags
  const body = { suite, ...sameNames, ...routingFields(flags), experts, tools, expiresInSeconds: expiresIn }
  const client = await getClient()
  if (client.temporary)
    throw new CliError(`The address needs a server that stays up. Run \`${suggestedCommand('serve')}\` first.`)
  await provideKeys(client, [...(experts ?? []), flags.judge, flags.user])
  const address = await client.call<AddressView>('POST', '/v1/openenv', body)
  note(`Give this to OpenEnv's client as its base_url. It expires at ${address.expiresAt}.`)
  print(address, address.url)
}

export function addRolloutsCommands(program: Command): void {
  const rollouts = program.command('rollouts').description('serve episodes to a trainer, and export them with rewards')

  rollouts
    .command('export')
    .description('write graded episodes with their rewards and advantages, as JSONL')
    .option('--trainer <name>', 'the episodes that this trainer drove (default: "default")')
    .option('--evaluation <id>', "an evaluation's episodes instead")
    .option('--model <id>', 'only this model of the evaluation')
    .option('--preferences <preset or JSON>', 'the weights of the reward (default: those that the episodes had)')
    .option('--out <file>', 'the file to write', 'rollouts.jsonl')
    .action(exportRollouts)

  withRoutingFlags(rollouts.command('openenv <suite>'), 'episode')
    .description("print a short-lived address for OpenEnv's client")
    .option('--trainer <name>', 'the name under which its episodes are exported')
    .option('--split <name>', 'the tasks that a reset picks from')
    .option('--expert <id...>', 'models that the policy may call', list)
    .option('--tool <id...>', "tools to offer beside the suite's own", list)
    .option('--random-tools', 'offer each group a subset of them')
    .option('--random-prices', "draw each group's prices for the experts")
    .option('--judge <id>', 'the model that judges')
    .option('--user <id>', 'the model that plays the user')
    .option('--max-turns <n>', 'the most turns of an episode', number)
    .option('--expires-in <seconds>', 'how long the address lasts (default: 3600)', number)
    .action(createAddress)

  rollouts
    .command('remove <trainer>')
    .description("remove a trainer's finished episodes")
    .action(async (trainer: string) => {
      const path = `/v1/rollouts?${new URLSearchParams({ trainer })}`
      const result = await callApi<{ removed: number }>('DELETE', path)
      print(result, `Removed ${count(result.removed, 'episode')}.`)
    })
}
