// Stands in for wrangler and the account behind it, which is the JSON file that ACCOUNT names.
import { appendFileSync, existsSync, readdirSync, readFileSync, readSync, writeFileSync } from 'node:fs'
import { isatty } from 'node:tty'

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'))
const account = readJson(process.env.ACCOUNT)
const config = readJson('wrangler.json')
const line = process.argv.slice(2).join(' ')
const [database] = config.d1_databases

function fail(message) {
  console.error(message)
  process.exit(1)
}

function needDatabase() {
  if (!account.databases.some(({ uuid }) => uuid === database.database_id)) fail('No such database.')
}

/** Like wrangler, it asks only where both its input and its output are a terminal. */
function confirm(question) {
  if (!isatty(0) || !isatty(1)) return false
  console.log(question)
  const typed = Buffer.alloc(80)
  readSync(0, typed)
  return typed.toString().startsWith('y')
}

const COMMANDS = {
  login() {
    account.signedIn = confirm('Allow wrangler?') || fail('Did not log in.')
  },
  'triggers deploy'() {
    account.noSubdomain = !confirm('Register a subdomain?')
  },
  'whoami --json': () => account.signedIn || fail('Not authenticated.'),
  'd1 list --json': () => console.log(JSON.stringify(account.databases)),
  [`d1 create ${config.name} --update-config=false`]: () =>
    account.databases.push({ name: config.name, uuid: crypto.randomUUID() }),
  [`d1 migrations apply ${config.name} --remote`]() {
    needDatabase()
    account.migrations = readdirSync(database.migrations_dir).filter((name) => name.endsWith('.sql'))
  },
  deploy() {
    needDatabase()
    if (account.freePlan) fail('CPU limits are not supported for the Free plan.')
    if (account.noSubdomain) fail('You need a workers.dev subdomain in order to proceed.')
    if (!existsSync(config.main)) fail('No entry point.')
    account.deployments += 1
    const entry = { type: 'deploy', targets: [`https://${config.name}.example.invalid`] }
    appendFileSync(process.env.WRANGLER_OUTPUT_FILE_PATH, `${JSON.stringify(entry)}\n`)
  },
  'secret list --format json': () =>
    console.log(JSON.stringify(Object.keys(account.secrets).map((name) => ({ name })))),
  'secret bulk': () => Object.assign(account.secrets, readJson(0)),
}

if (process.env.WRANGLER_SEND_METRICS !== 'false') fail('Metrics are on.')
if (!COMMANDS[line]) fail(`Unknown command: ${line}`)
COMMANDS[line]()
writeFileSync(process.env.ACCOUNT, JSON.stringify(account))
