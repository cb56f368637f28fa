import { normalizeAnswer, sameText } from './text.ts'

export const LETTERS = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ']

/** "b", "(b)" or "option b", and perhaps that choice's text after it. */
const LABELLED = /^(?:option |choice )?[*([]{0,3}([a-z])(?:[*)\]]{0,3}|(?:[*)\].:]{1,3}| -|(?= \()) (.+))$/s

export function listChoices(choices: string[]): string {
  return choices.map((choice, index) => `${LETTERS[index]}. ${choice}`).join('\n')
}

/** The choices that a question lists in its own text, as "A. …" or "(A) …", each on its line or all on one. */
export function choicesIn(question: string): string[] {
  for (const before of [String.raw`^[ \t]*`, String.raw`(?<=\s)`]) {
    const labels = [...question.matchAll(new RegExp(String.raw`${before}\(?([A-Za-z])[.):] `, 'gm'))]
    const start = labels.findLastIndex(([, letter]) => letter?.toUpperCase() === 'A')
    const run = start < 0 ? [] : labels.slice(start)
    if (run.length < 2 || run.some(([, letter], index) => letter?.toUpperCase() !== LETTERS[index])) continue
    return run.map((label, index) => {
      const [text = ''] = question.slice(label.index + label[0].length, run[index + 1]?.index).split('\n\n')
      return text.trim()
    })
  }
  return []
}

/** The letter of the one choice that an answer names: by its letter, by its text, or by both if they agree. */
export function letterOf(answer: string, choices: string[]): string | undefined {
  const [, label = '', text] = normalizeAnswer(answer).match(LABELLED) ?? []
  const letter = label.toUpperCase()
  const labelled = choices[LETTERS.indexOf(letter)]
  if (labelled !== undefined) {
    const spellings = text === undefined ? [labelled] : [text, text.replace(/^\((.*)\)$/s, '$1')]
    if (spellings.some((spelling) => sameText(spelling, labelled))) return letter
  }
  // Case may be all that tells two choices apart, as with "Co" and "CO".
  const exact = choices.indexOf(answer.trim())
  if (exact >= 0) return LETTERS[exact]
  const alike = choices.flatMap((choice, index) => (sameText(choice, answer) ? [LETTERS[index]] : []))
  return alike.length === 1 ? alike[0] : undefined
}
