import type { Command } from 'commander'

export function addToolsCommands(_program: Command): void {}
