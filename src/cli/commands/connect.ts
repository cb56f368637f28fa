import type { Command } from 'commander'
import { messageOf } from '../../core/errors.ts'
import type { ConnectorOptions } from '../connector/connect.ts'
import { number } from '../flags.ts'
import { CliError, note } from '../output.ts'
import { getClient } from '../session.ts'

type ConnectFlags = Pick<ConnectorOptions, 'upstream' | 'model' | 'maxConcurrency'>

async function connectDevice(id: string, flags: ConnectFlags): Promise<void> {
  const { url, key, temporary } = await getClient()
  if (temporary) note('ROSTRUM_URL is not set, so this connects to a local server that lasts as long as this command.')
  const { connect } = await import('../connector/connect.ts')
  await connect({ server: url, key, id, ...flags }).catch((error: unknown) => {
    throw new CliError(messageOf(error))
  })
}

export function addConnectCommand(program: Command): void {
  program
    .command('connect <id>')
    .description("make this machine's model server a device, without opening a port")
    .requiredOption('--upstream <url>', 'the model server, such as http://localhost:11434/v1')
    .option('--model <name>', 'its name upstream (default: the id); needs an admin key')
    .option('--max-concurrency <n>', 'its calls at a time (default: 1); needs an admin key', number)
    .addHelpText(
      'after',
      "\nROSTRUM_API_KEY is the device's connect token, or an admin key to register the device too." +
        "\nROSTRUM_UPSTREAM_KEY is the model server's own key, if it wants one.",
    )
    .action(connectDevice)
}
