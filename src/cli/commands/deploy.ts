import { type Command, InvalidArgumentError } from 'commander'
import { type Deployment, deploy } from '../deploy/deploy.ts'
import { print } from '../output.ts'
import { dataFolder } from '../server/folder.ts'

function workerName(text: string): string {
  if (/^[a-z0-9]([a-z0-9-]{0,52}[a-z0-9])?$/.test(text)) return text
  throw new InvalidArgumentError('Use up to 54 lower-case letters, digits and inner hyphens.')
}

function describe({ url, folder, keyFile }: Deployment): string {
  if (!url)
    return "Rostrum is deployed, but has no public URL. Turn on its workers.dev route in Cloudflare's dashboard."
  const key = keyFile ? `$(cat '${keyFile}')` : 'THE_KEY_FROM_THE_FIRST_DEPLOYMENT'
  const backup = keyFile ? `\n\nBack up ${folder}: its secret is what decrypts your models' keys.` : ''
  return `Rostrum is deployed at ${url}\n\nTo send commands to it:\n\n  export ROSTRUM_URL=${url} ROSTRUM_API_KEY=${key}${backup}`
}

export function addDeployCommand(program: Command): void {
  program
    .command('deploy')
    .description('deploy to your Cloudflare account, or upgrade the deployment')
    .option('--name <name>', 'the name of the Worker and of its database', workerName, 'rostrum')
    .option('--dry-run', 'check the bundle and the bindings, without an account')
    .action(({ name, dryRun = false }: { name: string; dryRun?: boolean }) => {
      const deployment = deploy(dataFolder(), name, dryRun)
      print(deployment, dryRun ? 'The dry run passed. Nothing was deployed.' : describe(deployment))
    })
}
