import type { Command } from 'commander'

/** A group that another file has made, such as `suites import`, to add a command to. */
export function group(program: Command, ...path: string[]): Command {
  return path.reduce((parent, name) => {
    const found = parent.commands.find((command) => command.name() === name)
    if (!found) throw new Error(`Add the group "${name}" before its commands.`)
    return found
  }, program)
}
