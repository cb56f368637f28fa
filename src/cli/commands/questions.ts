import type { Command } from 'commander'

export function addQuestionsCommands(_program: Command): void {}
