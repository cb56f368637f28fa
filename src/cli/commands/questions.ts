import { basename } from 'node:path'
import { type Command, InvalidArgumentError } from 'commander'
import type { AddedView } from '../../api/suites/view.ts'
import { oneOf } from '../../core/errors.ts'
import { isNamedHle } from '../../suites/questions/hle.ts'
import type { QuestionFile } from '../files/questions/read.ts'
import type { TableOptions } from '../files/questions/table.ts'
import { encodingOption } from '../flags.ts'
import { clip, count, note, PROGRAM, print, table } from '../output.ts'
import { callApi } from '../session.ts'
import { failWithoutId, suiteIdOf } from '../suites/id.ts'

interface ImportFlags extends TableOptions {
  id?: string
  private?: boolean
  description?: string
  system?: string
  dryRun?: boolean
}

const MAX_ROWS_SHOWN = 20

function zeroOrOne(text: string): number {
  if (text !== '0' && text !== '1') throw new InvalidArgumentError('Use 0 or 1.')
  return Number(text)
}

function describeFile({ questions, leftOut, unusedColumns }: QuestionFile, isPrivate: boolean): string {
  const lines = [
    `Read ${count(questions.length, 'question')}.`,
    leftOut.images > 0 && `Left out ${count(leftOut.images, 'row')} with an image.`,
    leftOut.incomplete > 0 && `Left out ${count(leftOut.incomplete, 'row')} without a question or an answer.`,
    unusedColumns.length > 0 && `Columns not used: ${oneOf(unusedColumns)}.`,
    isPrivate && 'The suite is private: its questions, answers and transcripts stay out of shared reports.',
  ]
  return lines.filter(Boolean).join('\n')
}

function preview({ questions }: QuestionFile): string {
  const shown = questions.slice(0, MAX_ROWS_SHOWN)
  const rows = shown.map(({ id, question, answer }) => [clip(id, 24), clip(question, 70), clip(answer, 30)])
  const rest = questions.length - rows.length
  return table(['Id', 'Question', 'Answer'], rows) + (rest > 0 ? `\n… and ${rest} more, which --json shows.` : '')
}

async function importQuestions(path: string, flags: ImportFlags): Promise<void> {
  const { readQuestionFile } = await import('../files/questions/read.ts')
  const file = await readQuestionFile(path, flags)
  const { questions, leftOut, unusedColumns, warnings } = file
  for (const warning of warnings) note(`Warning: ${warning}`)

  const name = basename(path).replace(/(\.\w+)?(\.gz)?$/, '')
  const { description, system } = flags
  const id = flags.id ?? suiteIdOf(name)
  const isPrivate = flags.private ?? (file.private || undefined)
  const findings = { leftOut, unusedColumns, warnings }
  if (flags.dryRun) {
    const wouldBePrivate = isPrivate ?? isNamedHle(id ?? '')
    const text = `${preview(file)}\n\n${describeFile(file, wouldBePrivate)}\nNothing was imported, since this is a dry run.`
    return print({ id, private: wouldBePrivate, questions, ...findings }, text)
  }

  const body = { id: id ?? failWithoutId(name), description, system, private: isPrivate, questions }
  const added = await callApi<AddedView>('POST', '/v1/suites', body)
  const next = `Added ${id}, version ${added.version}. Run it with:\n\n  ${PROGRAM} eval ${id} --model MODEL --judge MODEL`
  print({ ...added, ...findings }, `${describeFile(file, added.private)}\n${next}`)
}

export function addImportQuestionsCommand(importers: Command): void {
  const repeated = (name: string, earlier: string[] = []): string[] => [...earlier, name]
  importers
    .command('questions <file>')
    .description('add the questions and answers in a CSV, TSV, JSON, JSONL, xlsx or Parquet file')
    .option('--id <id>', "the suite's name (default: the file's)")
    .option('--dry-run', 'show what was read, and import nothing')
    .option('--private', 'keep questions, answers and transcripts out of shared reports (default for HLE)')
    .option('--no-private', 'let shared reports show them')
    .option('--description <text>', 'a sentence for lists and reports')
    .option('--system <text>', 'a system prompt in place of the standard one')
    .option('--question-column <name>', 'where the question is; repeat it to join several', repeated)
    .option('--answer-column <name>', 'where the answer is')
    .option('--id-column <name>', "where the question's id is")
    .option('--answer-index <0 or 1>', 'answers are positions among the choices, counted from this', zeroOrOne)
    .option('--sheet <name>', "which of a workbook's sheets")
    .addOption(encodingOption())
    .option('--skip-incomplete', 'leave out rows without a question or an answer')
    .action(importQuestions)
}
