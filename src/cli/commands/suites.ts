import type { Command } from 'commander'

export function addSuitesCommands(_program: Command): void {}
