import { CommanderError, program } from 'commander'
import { description, version } from '../../package.json'
import { addCompareCommand } from './commands/compare.ts'
import { addConnectCommand } from './commands/connect.ts'
import { addDeployCommand } from './commands/deploy.ts'
import { addDocumentsCommands } from './commands/documents.ts'
import { addEpisodesCommands } from './commands/episodes.ts'
import { addEvaluateCommands } from './commands/evaluate.ts'
import { addEvaluationsCommands, addReportCommand } from './commands/evaluations.ts'
import { addJobsCommands } from './commands/jobs.ts'
import { addKeysCommands } from './commands/keys.ts'
import { addModelsCommands } from './commands/models.ts'
import { addRolloutsCommands } from './commands/rollouts.ts'
import { addServeCommands } from './commands/serve.ts'
import { addStorageCommand } from './commands/storage.ts'
import { addSuitesCommands } from './commands/suites.ts'
import { addToolsCommands } from './commands/tools.ts'
import { addTrainCommands } from './commands/train.ts'
import { addTrialCommands } from './commands/trial.ts'
import { addUsageCommand } from './commands/usage.ts'
import { CliError, note } from './output.ts'
import { DEFAULT_FOLDER, returnToCallersFolder } from './server/folder.ts'
import { runCommand } from './session.ts'

/** The command could not run. Status 1 is kept for one that ran and whose check failed. */
const EXIT_ERROR = 2

returnToCallersFolder()

program
  .name('rostrum')
  .description(`${description}\nWith no command it serves, and on a first run evaluates the scripted baselines.`)
  .version(version)
  .option('--data <folder>', `the local server's data (default: ROSTRUM_DATA, or ${DEFAULT_FOLDER})`)
  .option('--json', 'print only JSON on standard output')
  .configureHelp({ showGlobalOptions: true })
  .addHelpText(
    'after',
    '\nCommands talk to ROSTRUM_URL with ROSTRUM_API_KEY, or else to the local server, which they start if need be.',
  )
  .exitOverride()

program.commandsGroup('Find the cheapest model for your agent:')
addEvaluateCommands(program)
addReportCommand(program)
addCompareCommand(program)
addEvaluationsCommands(program)
addModelsCommands(program)

program.commandsGroup('Put a saving to use, and prove it:')
addTrainCommands(program)
addTrialCommands(program)
addEpisodesCommands(program)

program.commandsGroup('Run a server:')
addServeCommands(program)
addKeysCommands(program)
addUsageCommand(program)
addJobsCommands(program)
addStorageCommand(program)
addConnectCommand(program)
addDeployCommand(program)

program.commandsGroup('Benchmarks and research:')
addSuitesCommands(program)
addToolsCommands(program)
addDocumentsCommands(program)
addRolloutsCommands(program)

program.commandsGroup('Help:').helpCommand(true)

try {
  await runCommand(() => program.parseAsync())
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode && EXIT_ERROR)
  if (error instanceof CliError) note(`Error: ${error.message}`)
  else console.error(error)
  process.exit(process.exitCode || EXIT_ERROR)
}
