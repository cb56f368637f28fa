import type { Command } from 'commander'
import type { Client } from '../client.ts'

export function addReportCommands(_program: Command): void {}

/** Writes an evaluation's offline report to a file. */
export async function writeReport(_client: Client, _id: string, _file: string): Promise<void> {}
