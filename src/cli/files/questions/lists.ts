import { cellText, isPlainObject } from './table.ts'

const QUOTED = /"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'/g

/** A list that a CSV holds as text: JSON, as Python or NumPy print one, or an item to a line or between bars. */
function listIn(text: string): unknown[] {
  if (!/^\[.*\]$/s.test(text)) return text.split(text.includes('\n') ? '\n' : '|')
  try {
    return JSON.parse(text)
  } catch {
    const quoted = [...text.matchAll(QUOTED)].map(([, double, single]) => double ?? single ?? '')
    return quoted.length > 0 ? quoted.map((item) => item.replace(/\\(['"\\])/g, '$1')) : text.slice(1, -1).split(',')
  }
}

/** The texts in a cell that holds several: a list, `{text: [...]}`, `{A: …, B: …}` or a list of `{text}`. */
export function cellItems(cell: unknown): string[] {
  if (isPlainObject(cell)) return cellItems('text' in cell ? [cell.text].flat() : Object.values(cell))
  const items: unknown[] = Array.isArray(cell) ? cell : listIn(cellText(cell))
  const texts = items.map((item) => cellText(isPlainObject(item) && 'text' in item ? item.text : item))
  return texts.slice(0, texts.findLastIndex(Boolean) + 1)
}

/** Choices without the letters that they may carry already, since they are shown with letters. */
export function withoutLetters(choices: string[]): string[] {
  const letterAt = (index: number): RegExp => new RegExp(`^\\(?${String.fromCharCode(65 + index)}[.):]\\s+`, 'i')
  const areLettered = choices.length <= 26 && choices.every((choice, index) => letterAt(index).test(choice))
  return areLettered ? choices.map((choice, index) => choice.replace(letterAt(index), '')) : choices
}
