import { SingleBar } from 'cli-progress'
import Table from 'cli-table3'
import { program } from 'commander'
import { flag, programName } from '../core/commands.ts'
import { escapeControls, printableJson } from '../core/control-characters.ts'

/** A failure that the user can correct. It is shown as its message alone. */
export class CliError extends Error {
  constructor(
    message: string,
    /** The API's error code, if the server refused. */
    readonly code?: string,
  ) {
    super(message)
  }
}

/** Text with control and direction characters made visible, so that what a model wrote cannot drive the terminal. */
function printable(text: string): string {
  // A table puts further columns between a cell's carriage return and its line feed.
  return escapeControls(text.replaceAll('\r\n', '\n'))
}

/** Tells the user something on standard error, which keeps standard output for results. */
export function note(text: string): void {
  console.error(printable(text))
}

export const wantsJson = (): boolean => program.opts().json === true

/** Prints a command's result: the JSON with `--json`, and else the text for people. */
export function print(json: unknown, text: string): void {
  console.log(wantsJson() ? printableJson(json, 2) : printable(text))
}

const BORDERS = ['top', 'bottom'].flatMap((edge) => [edge, `${edge}-left`, `${edge}-mid`, `${edge}-right`])
const NO_LINES = Object.fromEntries(
  [...BORDERS, 'left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid'].map((name) => [name, '']),
)

/** Columns without rules. A heading that starts with ">" aligns its column to the right. */
export function table(headings: string[], rows: (string | number)[][]): string {
  const drawn = new Table({
    head: headings.map((heading) => heading.replace(/^>/, '')),
    colAligns: headings.map((heading) => (heading.startsWith('>') ? 'right' : 'left')),
    chars: { ...NO_LINES, middle: '  ' },
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
  })
  for (const row of rows) drawn.push(row.map((cell) => printable(String(cell))))
  return drawn.toString().replace(/ +$/gm, '')
}

export const IS_CLONE = process.env.npm_lifecycle_event === 'start'

/** How the user ran this program, for the commands that it suggests. */
export const PROGRAM = programName(IS_CLONE)

/** A command to suggest to the user, on the same data folder as this one. */
export function suggestedCommand(words: string): string {
  const { data } = program.opts()
  return `${PROGRAM} ${words}${data ? ` ${flag('data', data)}` : ''}`
}

export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`

/** Text on one line, cut to `maxLength` characters. */
export function clip(text: string, maxLength: number): string {
  const characters = [...text.replace(/\s+/g, ' ')]
  return characters.length > maxLength ? `${characters.slice(0, maxLength - 1).join('')}…` : characters.join('')
}

export interface ProgressBar {
  show(finished: number, total: number, detail: string): void
  stop(): void
}

/** A bar on standard error. Where that is no terminal, as in CI, it is a line every ten seconds. */
export function progressBar(unit: string): ProgressBar {
  const bar = new SingleBar({
    format: `{bar} {value}/{total} ${unit}  {detail}`,
    barCompleteChar: '█',
    barIncompleteChar: '░',
    barsize: 28,
    stream: process.stderr,
    noTTYOutput: true,
    notTTYSchedule: 10_000,
    gracefulExit: false,
    linewrap: true,
  })
  return {
    show(finished, total, detail) {
      if (!bar.isActive) bar.start(total, finished, { detail })
      bar.setTotal(total)
      bar.update(finished, { detail })
    },
    stop: () => bar.stop(),
  }
}
