// Runs every bench/NAME.bench.ts, or those that are named, one after another so that none disturbs another's timings.
import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'

const SUFFIX = '.bench.ts'
const known = readdirSync('bench')
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length))
const names = process.argv.length > 2 ? process.argv.slice(2) : known

const unknown = names.find((name) => !known.includes(name))
if (unknown) {
  console.error(`There is no benchmark "${unknown}". There are: ${known.join(', ')}.`)
  process.exit(2)
}

for (const name of names) {
  console.log(`\n# ${name}\n`)
  const args = ['--expose-gc', '--import', 'tsx', `bench/${name}${SUFFIX}`]
  if (spawnSync(process.execPath, args, { stdio: 'inherit' }).status !== 0) process.exitCode = 1
}
