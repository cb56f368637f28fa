import { mkdir, rename, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, extname } from 'node:path'
import { type Command, Option } from 'commander'
import { messageOf } from '../../errors.ts'
import type { Client } from '../client.ts'
import { CliError, note, print } from '../output.ts'
import { withClient } from '../session.ts'

const FORMATS = ['html', 'markdown', 'csv', 'jsonl'] as const
type Format = (typeof FORMATS)[number]

const BY_EXTENSION: Record<string, Format> = {
  '.md': 'markdown',
  '.markdown': 'markdown',
  '.csv': 'csv',
  '.jsonl': 'jsonl',
}
/** Only an image on a line of its own. A model's words may hold such an address too, but their brackets are escaped. */
const INLINE_CHART = /^(!\[.*\])\(data:image\/svg\+xml;base64,([\w+/=]+)\)$/gm

interface ReportFlags {
  format?: Format
  detail?: 'full' | 'summary'
}

/** Writes beside the file first, so that a broken download never replaces a good copy. */
export async function save(file: string, content: string | Uint8Array | AsyncIterable<Uint8Array>): Promise<void> {
  const partial = `${file}.${process.pid}.partial`
  try {
    await mkdir(dirname(file), { recursive: true })
    await writeFile(partial, content)
    await rename(partial, file)
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined)
    throw new CliError(`Could not write ${file}: ${messageOf(error)}. Try again, or name another file with --out.`)
  }
}

/** Most sites refuse images that are inline, so each chart gets a file beside the text. */
async function saveMarkdown(file: string, markdown: string): Promise<string[]> {
  const stem = file.slice(0, file.length - extname(file).length)
  const charts = new Map<string, Uint8Array>()
  const text = markdown.replace(INLINE_CHART, (_, label: string, encoded: string) => {
    const path = `${stem}-${charts.size + 1}.svg`
    charts.set(path, Buffer.from(encoded, 'base64'))
    return `${label}(${encodeURIComponent(basename(path)).replaceAll('(', '%28').replaceAll(')', '%29')})`
  })
  for (const [path, chart] of charts) await save(path, chart)
  await save(file, text)
  return [file, ...charts.keys()]
}

/** Writes an evaluation's report or episodes in the format that the file's name implies. Returns the files written. */
export async function writeReport(
  client: Client,
  id: string,
  file: string,
  flags: ReportFlags = {},
): Promise<string[]> {
  const { format = BY_EXTENSION[extname(file).toLowerCase()] ?? 'html', detail } = flags
  const isData = format === 'csv' || format === 'jsonl'
  if (isData && detail === 'summary') {
    throw new CliError(`A ${format} export is never shortened. Drop --detail, or download it from a summary's link.`)
  }
  const query = new URLSearchParams({ format, ...(detail && !isData && { detail }) })
  const response = await client.send(
    'GET',
    `/v1/evaluations/${encodeURIComponent(id)}/${isData ? 'episodes' : 'report'}?${query}`,
  )
  if (!detail && response.headers.get('x-rostrum-detail') === 'summary') {
    note('The file has no prompts or transcripts, as its link has none. `report --detail full` includes them.')
  }
  if (format === 'markdown') return saveMarkdown(file, await response.text())
  await save(file, response.body ?? '')
  return [file]
}

export function addReportCommands(program: Command): void {
  program
    .command('report <id>')
    .description("write an evaluation's report, or its episodes, to a file")
    .option('--out <file>', 'ending in .html, .md, .csv or .jsonl (default: rostrum-ID.html)')
    .addOption(new Option('--format <format>', "instead of what the file's name implies").choices(FORMATS))
    .addOption(
      new Option('--detail <detail>', 'with or without prompts and transcripts (default: as its link)').choices([
        'full',
        'summary',
      ]),
    )
    .action(async (id: string, { out, ...flags }: ReportFlags & { out?: string }, command: Command) => {
      const file = out ?? `rostrum-${id}.${flags.format === 'markdown' ? 'md' : (flags.format ?? 'html')}`
      const files = await withClient(command, (client) => writeReport(client, id, file, flags))
      print(command, { files }, `Wrote ${files.join(', ')}`)
    })
}
