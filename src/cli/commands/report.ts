import { type Command, Option } from 'commander'
import { REPORT_FORMATS, type ReportFlags, writeReport } from '../evaluation/write-report.ts'
import { print } from '../output.ts'
import { getClient } from '../session.ts'

export function addReportCommand(program: Command): void {
  const detail = new Option('--detail <detail>', 'with or without prompts and transcripts (default: as its link)')
  program
    .command('report <id>')
    .description("write an evaluation's report, or its episodes, to a file")
    .option('--out <file>', 'ending in .html, .md, .csv or .jsonl (default: rostrum-ID.html)')
    .addOption(new Option('--format <format>', "instead of what the file's name implies").choices(REPORT_FORMATS))
    .addOption(detail.choices(['full', 'summary']))
    .action(async (id: string, { out, ...flags }: ReportFlags & { out?: string }) => {
      const file = out ?? `rostrum-${id}.${flags.format === 'markdown' ? 'md' : (flags.format ?? 'html')}`
      const files = await writeReport(await getClient(), id, file, flags)
      print({ files }, `Wrote ${files.join(', ')}`)
    })
}
