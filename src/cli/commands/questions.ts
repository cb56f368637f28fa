import { basename } from 'node:path'
import { type Command, InvalidArgumentError } from 'commander'
import type { AddedView } from '../../api/suites/view.ts'
import { oneOf } from '../../core/errors.ts'
import { isNamedHle } from '../../suites/questions/hle.ts'
import type { QuestionFile } from '../files/questions/read.ts'
import type { TableOptions } from '../files/questions/table.ts'
import { encodingOption } from '../flags.ts'
import { clip, count, note, print, suggestedCommand, table } from '../output.ts'
import { callApi } from '../session.ts'
import { failWithoutId, suiteIdOf } from '../suites/id.ts'

interface ImportFlags extends TableOptions {
  id?: string
  private?: boolean
  description?: string
  system?: string
  dryRun?: boolean
}

interface FirstQuestion {
  system: string
  user: string
  answer: string
}

const MAX_ROWS_SHOWN = 20
const MAX_CHARACTERS_SHOWN = 3000

function zeroOrOne(text: string): number {
  if (text !== '0' && text !== '1') throw new InvalidArgumentError('Use 0 or 1.')
  return Number(text)
}

function describeFile(
  { questions, leftOut, workedSolutions, unusedColumns }: QuestionFile,
  isPrivate: boolean,
): string {
  const lines = [
    `Read ${count(questions.length, 'question')}.`,
    workedSolutions > 0 && `Took ${count(workedSolutions, 'answer')} from the end of a worked solution.`,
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

/** The first question's messages, exactly as a model gets them. */
async function firstPrompt({ questions: [first] }: QuestionFile, system?: string): Promise<FirstQuestion | undefined> {
  const { promptOf, systemFor } = await import('../../suites/questions/prompt.ts')
  return first && { system: system ?? systemFor(first), user: promptOf(first), answer: first.answer }
}

function describeFirst({ system, user, answer }: FirstQuestion): string {
  const half = MAX_CHARACTERS_SHOWN / 2
  const gap = `\n[… ${user.length - MAX_CHARACTERS_SHOWN} more characters …]\n`
  const shown = user.length > MAX_CHARACTERS_SHOWN ? user.slice(0, half) + gap + user.slice(-half) : user
  const indented = (label: string, text: string): string =>
    `  ${label.padEnd(8)}${text.replace(/\n(?=.)/g, `\n${' '.repeat(10)}`)}`
  const messages = [indented('system', system), indented('user', shown)].join('\n')
  return `The first question, as a model will see it:\n\n${messages}\n\nIts answer: ${clip(answer, 200)}`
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
  const firstQuestion = await firstPrompt(file, system)
  const shown = firstQuestion ? `${describeFirst(firstQuestion)}\n\n` : ''
  const findings = { firstQuestion, leftOut, unusedColumns, warnings }
  if (flags.dryRun) {
    const wouldBePrivate = isPrivate ?? isNamedHle(id ?? '')
    const text = `${preview(file)}\n\n${shown}${describeFile(file, wouldBePrivate)}\nNothing was imported, since this is a dry run.`
    return print({ id, private: wouldBePrivate, questions, ...findings }, text)
  }

  const body = { id: id ?? failWithoutId(name), description, system, private: isPrivate, questions }
  const added = await callApi<AddedView>('POST', '/v1/suites', body)
  const next = `Added ${id}, version ${added.version}. Run it with:\n\n  ${suggestedCommand(`eval ${id} --model MODEL --judge MODEL --budget 1`)}`
  print({ ...added, ...findings }, `${shown}${describeFile(file, added.private)}\n${next}`)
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
    .option('--judged', 'a judge will grade, so answers may be too long to match')
    .action(importQuestions)
}
