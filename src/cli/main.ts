import { Command, CommanderError } from 'commander'
import { description, version } from '../../package.json'
import { addCardCommand } from './commands/cards.ts'
import { addConnectCommands } from './commands/connect.ts'
import { addDeployCommand } from './commands/deploy.ts'
import { addDocumentsCommands } from './commands/documents.ts'
import { addAbortCommand, addEvaluateCommands } from './commands/evaluate.ts'
import { addEvaluationsCommands } from './commands/evaluations.ts'
import { addJobsCommands } from './commands/jobs.ts'
import { addKeysCommands } from './commands/keys.ts'
import { addModelsCommands } from './commands/models.ts'
import { addQuestionsCommand } from './commands/questions.ts'
import { addReportCommands } from './commands/report.ts'
import { addRolloutsCommands } from './commands/rollouts.ts'
import { addServeCommands } from './commands/serve.ts'
import { addSuitesCommands } from './commands/suites.ts'
import { addSynthesizeCommand } from './commands/synthesize.ts'
import { addTau2Commands } from './commands/tau2.ts'
import { addToolsCommands } from './commands/tools.ts'
import { addTrainCommands } from './commands/train.ts'
import { addUsageCommand } from './commands/usage.ts'
import { CliError, note } from './output.ts'
import { DEFAULT_FOLDER } from './server/folder.ts'

/** Apart from 1, which says that the command ran and its answer is no. */
const COULD_NOT_RUN = 2

const program = new Command('rostrum')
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

for (const add of [
  addServeCommands,
  addEvaluateCommands,
  addEvaluationsCommands,
  addAbortCommand,
  addReportCommands,
  addModelsCommands,
  addConnectCommands,
  addSuitesCommands,
  addQuestionsCommand,
  addSynthesizeCommand,
  addTau2Commands,
  addTrainCommands,
  addJobsCommands,
  addRolloutsCommands,
  addToolsCommands,
  addDocumentsCommands,
  addCardCommand,
  addKeysCommands,
  addUsageCommand,
  addDeployCommand,
]) {
  add(program)
}

try {
  await program.parseAsync()
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode && COULD_NOT_RUN)
  if (error instanceof CliError) note(`Error: ${error.message}`)
  else console.error(error)
  process.exit(process.exitCode || COULD_NOT_RUN)
}
