import type { Command } from 'commander'
import type { DocumentView } from '../../api/documents.ts'
import { documentPath } from '../api-paths.ts'
import { type DocumentUpload, inBatches, readDocuments } from '../files/documents.ts'
import { type EncodingFlags, encodingOption, number } from '../flags.ts'
import { print, suggestedCommand, table } from '../output.ts'
import { callApi, listAction } from '../session.ts'

async function add(paths: string[], { encoding }: EncodingFlags): Promise<void> {
  const uploads = readDocuments(paths, encoding)
  const data: DocumentView[] = []
  for (const documents of inBatches(uploads)) {
    data.push(...(await callApi<{ data: DocumentView[] }>('POST', '/v1/documents', { documents })).data)
  }
  const added = data.length === 1 ? data[0]?.id : `${data.length} documents`
  print({ data }, `Added ${added}. Try it: ${suggestedCommand('documents search WORDS')}`)
}

function documentTable(documents: DocumentView[]): string {
  const rows = documents.map(({ id, title, characters }) => [id, title, characters])
  return table(['Document', 'Title', '>Characters'], rows)
}

async function search(words: string[], { limit }: { limit?: number }): Promise<void> {
  const body = { query: words.join(' '), limit }
  const found = await callApi<{ data: DocumentUpload[] }>('POST', '/v1/documents/search', body)
  const passages = found.data.map(({ id, text }, index) => `[${index + 1}] ${id}\n${text.trim()}`)
  print(found, passages.join('\n\n') || 'Nothing was found.')
}

async function remove(ids: string[]): Promise<void> {
  for (const id of ids) await callApi('DELETE', documentPath(id))
  print({ ids, removed: true }, `Removed ${ids.join(', ')}.`)
}

export function addDocumentsCommands(program: Command): void {
  const documents = program.command('documents').description('add, list, search and remove what local_search finds')
  const addFolder = suggestedCommand('documents add FOLDER')
  const list = listAction('/v1/documents', documentTable, `There are none yet. Add some: ${addFolder}`)
  documents.command('list', { isDefault: true }).description('list the documents').action(list)
  documents
    .command('add <path...>')
    .description('add text files, folders of them, or .jsonl with a document a line')
    .addOption(encodingOption())
    .action(add)
  documents
    .command('search <words...>')
    .description('show the passages that local_search would find')
    .option('--limit <n>', 'how many (default: 5)', number)
    .action(search)
  documents.command('remove <id...>').description('remove documents').action(remove)
}
