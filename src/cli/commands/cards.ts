import type { Command } from 'commander'
import type { CardView } from '../../api/models/cards.ts'
import { formatUsd } from '../../core/money.ts'
import { list } from '../flags.ts'
import { group } from '../group.ts'
import { print } from '../output.ts'
import { modelPath, provideKeys } from '../provide-keys.ts'
import { withClient } from '../session.ts'
import { count } from '../words.ts'

interface CardFlags {
  writer?: string
  evaluations?: string[]
}

function writeCard(id: string, { writer, evaluations }: CardFlags, command: Command): Promise<void> {
  return withClient(command, async (client) => {
    await provideKeys(client, [writer])
    const written = await client.call<CardView>('POST', `${modelPath(id)}/card`, { writer, evaluations })
    const how = writer ? `by ${writer}, at a cost of ${formatUsd(written.costUsd)}` : 'by rule'
    print(
      command,
      written,
      `${written.card}\n\nSaved. It was written from ${count(written.episodes, 'graded episode')}, ${how}.`,
    )
  })
}

export function addCardCommand(program: Command): void {
  group(program, 'models')
    .command('card <id>')
    .description("write a model's card, which conductors read, from its results")
    .option('--writer <id>', 'a model that writes it from ten transcripts (default: write it by rule)')
    .option('--evaluations <id...>', 'use only these (default: its latest results)', list)
    .action(writeCard)
}
