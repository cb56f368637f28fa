import { basename, extname } from 'node:path'
import { InvalidArgumentError } from 'commander'
import type { EvaluationView } from '../../api/evaluations/view.ts'
import { messageOf } from '../../core/errors.ts'
import { evaluationPath } from '../api-paths.ts'
import type { Client } from '../client.ts'
import { saveFile } from '../files/save.ts'
import { CliError, note, suggestedCommand } from '../output.ts'

export const REPORT_FORMATS = ['html', 'markdown', 'csv', 'jsonl'] as const
type Format = (typeof REPORT_FORMATS)[number]

const FORMAT_BY_EXTENSION: Record<string, Format> = {
  '': 'html',
  '.html': 'html',
  '.htm': 'html',
  '.md': 'markdown',
  '.markdown': 'markdown',
  '.csv': 'csv',
  '.jsonl': 'jsonl',
}
/** Only an image on a line of its own. A model's words may hold such an address too, but their brackets are escaped. */
const INLINE_CHART = /^(!\[.*\])\(data:image\/svg\+xml;base64,([\w+/=]+)\)$/gm

export interface ReportFlags {
  format?: Format
  detail?: 'full' | 'summary'
}

const PDF_REFUSAL = 'Rostrum writes no PDF. Write an .html file, open it in a browser, and print that to PDF.'

/** The format that a file's name implies. Any other ending is refused, since the file would not be what it says. */
function formatOf(file: string, given?: Format): Format {
  const extension = extname(file).toLowerCase()
  if (extension === '.pdf') throw new CliError(PDF_REFUSAL)
  const format = given ?? FORMAT_BY_EXTENSION[extension]
  if (format) return format
  throw new CliError(`A report cannot be written as "${extension}". End the name in .html, .md, .csv or .jsonl.`)
}

/** Parses `--out` for a command that spends, so that a bad name is refused before it does. */
export function reportFileName(file: string): string {
  try {
    formatOf(file)
    return file
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error))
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
  for (const [path, chart] of charts) await saveFile(path, chart)
  await saveFile(file, text)
  return [file, ...charts.keys()]
}

/** Writes an evaluation's report or episodes in the format that the file's name implies. Returns the files written. */
export async function writeReport(client: Client, id: string, file: string, flags: ReportFlags): Promise<string[]> {
  const { detail } = flags
  const format = formatOf(file, flags.format)
  const isData = format === 'csv' || format === 'jsonl'
  if (isData && detail === 'summary') {
    throw new CliError(`A ${format} export is never shortened. Drop --detail, or download it from a summary's link.`)
  }
  const query = new URLSearchParams({ format, ...(detail && !isData && { detail }) })
  const response = await client.send('GET', `${evaluationPath(id)}/${isData ? 'episodes' : 'report'}?${query}`)
  if (!detail && response.headers.get('x-rostrum-detail') === 'summary') {
    note('The file has no prompts or transcripts, as its link has none. `report --detail full` includes them.')
  }
  if (format === 'markdown') return saveMarkdown(file, await response.text())
  await saveFile(file, response.body ?? '')
  return [file]
}

/** Writes the offline report if it is asked for, or if the server that has the link ends with this command. */
export async function writeOfflineReport(client: Client, evaluation: EvaluationView, out?: string): Promise<void> {
  const { id, reportUrl } = evaluation
  const file = out ?? (client.temporary ? `rostrum-${id}.html` : undefined)
  if (!file) return
  await writeReport(client, id, file, {})
  note(`${/\.(csv|jsonl)$/i.test(file) ? 'Episodes' : 'Offline report'}: ${file}`)
  if (client.temporary && reportUrl) note(`The link works while a server runs: ${suggestedCommand('serve')}`)
}
