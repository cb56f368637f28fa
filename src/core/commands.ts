// The commands that a report and the terminal suggest. Each must work as it is copied, and may not spend without a limit.

/** The header in which the command line says that it was run from a clone, where there is no `rostrum` command. */
export const CLONE_HEADER = 'x-rostrum-clone'

export function programName(fromClone: boolean | undefined): string {
  return fromClone ? 'npm start --' : 'rostrum'
}

/** Imported results may name a model with any text. */
export function shellWords(words: readonly string[]): string {
  return words
    .map((word) => (/^[\p{L}\p{N}_.:@+/=-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(' ')
}

/** A flag with its values, or nothing if it has none. A value that starts with a hyphen would be read as another flag. */
export function flag(name: string, given: string | number | readonly string[] | null | undefined): string {
  const values = [given ?? []].flat().map(String)
  if (values.length === 0) return ''
  const looksLikeFlag = values.some((value) => value.startsWith('-'))
  return shellWords(looksLikeFlag ? values.map((value) => `--${name}=${value}`) : [`--${name}`, ...values])
}

/** A call reserves its worst case, so a smaller budget may have no room for even one. */
const MIN_ROOM_USD = 1

/** Twice what the episodes would cost at the mean so far, in whole dollars. */
export function budgetForEpisodes(episodes: number, spentUsd: number, graded: number): number {
  const expected = graded > 0 ? (episodes * spentUsd) / graded : 0
  return Math.max(MIN_ROOM_USD, Math.ceil(2 * expected))
}

/** What an extension's command depends on. */
export interface Extendable {
  id: string
  runsProgram: boolean
  verifies: boolean
  /** The models that stay left out. */
  without: string[]
  /** False where a model has no price, since the server then refuses any budget. */
  takesBudget: boolean
  budgetUsd: number | null
  isStopped: boolean
  spentUsd: number
  graded: number
  planned: number
}

/** The new total. A budget that still has room stays, and one that stopped the evaluation is at least doubled. */
function budgetToFinish({ budgetUsd, isStopped, spentUsd, graded, planned }: Extendable): number {
  const room = budgetForEpisodes(planned - graded, spentUsd, graded)
  const needed = Math.ceil(spentUsd + room)
  if (budgetUsd === null) return needed
  if (isStopped) return Math.max(needed, Math.ceil(2 * budgetUsd))
  const expected = graded > 0 ? (planned * spentUsd) / graded : spentUsd
  return expected < budgetUsd ? budgetUsd : needed
}

/** The words after the program's name. The server never holds a program's command, so `COMMAND` stands for it. */
export function extendWords(evaluation: Extendable, addedModel?: string): string {
  const { id, runsProgram, verifies, without, takesBudget } = evaluation
  const words = [
    `extend ${id}`,
    flag('model', addedModel),
    runsProgram && '--run COMMAND',
    verifies && '--verify COMMAND',
    ...without.map((model) => flag('without', model)),
    takesBudget && flag('budget', budgetToFinish(evaluation)),
  ]
  return words.filter(Boolean).join(' ')
}
