import type { Command } from 'commander'

export function addTau2Commands(_program: Command): void {}
